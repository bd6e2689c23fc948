package octavia_test

import (
	"encoding/pem"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strconv"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hatalos/pulumi-hatalos/tests/lab"
	"github.com/hatalos/pulumi-hatalos/tests/lab/factory"
	"github.com/hatalos/pulumi-hatalos/tests/lab/machine"
	"github.com/hatalos/pulumi-hatalos/tests/lab/stack"
)

const imageProgram = `
name: image
runtime: yaml
resources:
  cluster: {type: hatalos:TalosImage, properties: {talosVersion: v1.12.6}}
`

func testImage(t *testing.T, c *cloud) {
	c.needsFabric(t, "an Image Factory that fails")
	d := c.adopt(t, stack.FromYAML(t, lab.New(t), imageProgram))
	uploaded := func(t *testing.T) []byte {
		data, err := c.ImageData(t.Context(), d.id(t, imageType, "v1-12-6"), 1<<20)
		require.NoError(t, err)
		return data
	}
	whole := machine.Image{Version: "v1.12.6", Schematic: machine.EmptySchematic}

	step(t, "a cloud's own authority does not shut out the Image Factory", func(t *testing.T) {
		stranger := httptest.NewTLSServer(nil)
		defer stranger.Close()
		d.WriteFile(t, "ca.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: stranger.Certificate().Raw})))
		d.Env = append(d.Env, "OS_CACERT="+filepath.Join(d.Dir, "ca.pem"))
		d.Up(t)
		assert.Equal(t, whole.QCOW2(), uploaded(t))
		d.RequireNoChanges(t)
	})

	step(t, "a download that is cut off is neither uploaded nor used again", func(t *testing.T) {
		var cutOff atomic.Bool
		own := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.Method == http.MethodGet && !cutOff.Swap(true) {
				w.Header().Set("Content-Length", strconv.Itoa(len(whole.QCOW2())))
				_, _ = w.Write(whole.QCOW2()[:10_000])
				return
			}
			factory.Handler().ServeHTTP(w, r)
		}))
		defer own.Close()
		first := d.id(t, imageType, "v1-12-6")
		d.SetInput(t, "imageFactoryUrl", "%s", own.URL)
		assert.Contains(t, d.Fails(t, "up").Warnings(), "the image was not downloaded from "+own.URL)
		d.Up(t)
		assert.NotEqual(t, first, d.id(t, imageType, "v1-12-6"))
		assert.Equal(t, whole.QCOW2(), uploaded(t))
	})

	step(t, "a raw image is unpacked, and stays when its format is no longer named", func(t *testing.T) {
		d.SetInput(t, "imageFactoryUrl", "null")
		d.Up(t)
		d.SetInput(t, "format", "raw")
		d.Up(t)
		assert.Equal(t, whole.DiskImage(), uploaded(t))
		d.SetInput(t, "format", "null")
		assert.Empty(t, cloudChanges(d.Up(t)))
	})
}
