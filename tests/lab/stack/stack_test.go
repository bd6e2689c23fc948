package stack_test

import (
	"io"
	"net/http"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/ulikunitz/xz"

	"github.com/hatalos/pulumi-hatalos/tests/lab"
	"github.com/hatalos/pulumi-hatalos/tests/lab/machine"
	"github.com/hatalos/pulumi-hatalos/tests/lab/stack"
	"github.com/hatalos/pulumi-hatalos/tests/lab/tools"
)

func TestMain(m *testing.M) { lab.Main(m, tools.Pulumi, tools.YAMLHost, stack.TalosPlugin) }

const talosProgram = `
name: stand-ins
runtime: yaml
resources:
  secrets:
    type: talos:machine:Secrets
    properties: {talosVersion: v1.12.6}
  empty:
    type: talos:imageFactory:Schematic
  longhorn:
    type: talos:imageFactory:Schematic
    properties:
      schematic: '{customization: {systemExtensions: {officialExtensions: [siderolabs/iscsi-tools, siderolabs/util-linux-tools]}}}'
outputs:
  empty: ${empty.id}
  longhorn: ${longhorn.id}
`

// longhornSchematic is the id that the real factory gives the two extensions that Longhorn needs.
const longhornSchematic = "613e1592b2da41ae5e265e8789429f22e121aab91cb4deb6bc3c0b6262961245"

// recorder lets a test expect a check to fail.
type recorder struct {
	*testing.T
	failures int
}

func (r *recorder) Errorf(string, ...any) { r.failures++ }
func (r *recorder) FailNow()              {}

func TestTalosPlugin(t *testing.T) {
	s := stack.FromYAML(t, lab.New(t), talosProgram)
	created := s.Up(t)
	assert.ElementsMatch(t, created.Planned(), created.Changes())
	assert.True(t, created.Completed("talos:machine/secrets:Secrets"))

	t.Run("schematics get the real ids and an image", func(t *testing.T) {
		var ids map[string]string
		s.Outputs(t, &ids)
		assert.Equal(t, map[string]string{"empty": machine.EmptySchematic, "longhorn": longhornSchematic}, ids)

		response, err := http.Get("https://factory.talos.dev/image/" + longhornSchematic + "/v1.12.6/openstack-amd64.raw.xz")
		require.NoError(t, err)
		defer response.Body.Close()
		unpacked, err := xz.NewReader(response.Body)
		require.NoError(t, err)
		disk, err := io.ReadAll(unpacked)
		require.NoError(t, err)
		assert.Equal(t, machine.Image{Version: "v1.12.6", Schematic: longhornSchematic}.DiskImage(), disk)
	})

	t.Run("only a lower version replaces the secrets", func(t *testing.T) {
		step := stack.Step{Op: apitype.OpReplace, Type: "talos:machine/secrets:Secrets", Name: "secrets"}
		s.Set(t, "resources.secrets.properties.talosVersion", "v1.12")
		assert.Contains(t, s.Preview(t).Planned(), step)
		s.Set(t, "resources.secrets.properties.talosVersion", "v1.12.7")
		step.Op = apitype.OpUpdate
		assert.Equal(t, []stack.Step{step}, s.Up(t, "--skip-preview").Changes())
		s.Refresh(t)
		s.RequireNoChanges(t)
	})

	t.Run("the sweep tells encrypted secrets from leaked ones", func(t *testing.T) {
		s.RequireNoLeaks(t)
		s.WriteFile(t, "leak", string(s.Export(t)))
		sweep := &recorder{T: t}
		s.RequireNoLeaks(sweep)
		assert.Equal(t, 1, sweep.failures)
	})
	s.Destroy(t)
}
