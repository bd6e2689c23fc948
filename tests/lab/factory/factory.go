// Package factory stands in for the Talos Image Factory. It gives schematics the ids that the real one does, and
// serves disk images, packed as the real ones are, that hold the marker which the lab's node boots from.
package factory

import (
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"strings"
	"sync"
	"time"

	"github.com/klauspost/compress/zstd"
	"github.com/ulikunitz/xz"
	"go.yaml.in/yaml/v3"

	"github.com/hatalos/pulumi-hatalos/tests/lab/machine"
)

// schematic has the real factory's fields in the real order, since the id is the hash of its YAML.
type schematic struct {
	Overlay struct {
		Image   string         `yaml:"image"`
		Name    string         `yaml:"name"`
		Options map[string]any `yaml:"options,omitempty"`
	} `yaml:"overlay,omitempty"`
	Customization struct {
		ExtraKernelArgs  []string `yaml:"extraKernelArgs,omitempty"`
		SystemExtensions struct {
			OfficialExtensions []string `yaml:"officialExtensions,omitempty"`
		} `yaml:"systemExtensions,omitempty"`
	} `yaml:"customization"`
}

type server struct {
	known sync.Map
}

// Handler returns a factory that knows only the empty schematic, as the public one does and a new one does not.
func Handler() http.Handler {
	s := &server{}
	s.known.Store(machine.EmptySchematic, true)
	mux := http.NewServeMux()
	mux.HandleFunc("POST /schematics", s.createSchematic)
	mux.HandleFunc("GET /image/{schematic}/{version}/{file}", s.serveImage)
	mux.HandleFunc("GET /version/{version}/extensions/official", listing("siderolabs/", extensions))
	mux.HandleFunc("GET /version/{version}/overlays/official", listing("", "rpi_generic rock64"))
	return mux
}

// extensions are some of those that the real factory has for every version.
const extensions = `amd-ucode gvisor intel-ucode iscsi-tools nvidia-container-toolkit-production
	nvidia-open-gpu-kernel-modules-production qemu-guest-agent util-linux-tools`

func listing(prefix, names string) http.HandlerFunc {
	var entries []map[string]string
	for name := range strings.FieldsSeq(names) {
		entries = append(entries, map[string]string{"name": prefix + name})
	}
	return func(w http.ResponseWriter, _ *http.Request) {
		_ = json.NewEncoder(w).Encode(entries) // Only the client can have failed.
	}
}

func (s *server) createSchematic(w http.ResponseWriter, r *http.Request) {
	decoder := yaml.NewDecoder(r.Body)
	decoder.KnownFields(true)
	var parsed schematic
	if err := decoder.Decode(&parsed); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	canonical, err := yaml.Marshal(parsed)
	if err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	id := fmt.Sprintf("%x", sha256.Sum256(canonical))
	s.known.Store(id, true)
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(http.StatusCreated)
	_ = json.NewEncoder(w).Encode(map[string]string{"id": id}) // Only the client can have failed.
}

var (
	versionPattern = regexp.MustCompile(`^v\d+\.\d+\.\d+(-[\w.]+)?$`)
	filePattern    = regexp.MustCompile(`^(?:metal|openstack|aws|nocloud)-(?:amd64|arm64)(?:-secureboot)?(\.qcow2|\.raw(?:|\.xz|\.gz|\.zst))$`)
)

func (s *server) serveImage(w http.ResponseWriter, r *http.Request) {
	image := machine.Image{
		Schematic: r.PathValue("schematic"),
		Version:   "v" + strings.TrimPrefix(r.PathValue("version"), "v"),
	}
	if _, ok := s.known.Load(image.Schematic); !ok {
		http.Error(w, "schematic not found", http.StatusNotFound)
		return
	}
	file := filePattern.FindStringSubmatch(r.PathValue("file"))
	if file == nil || !versionPattern.MatchString(image.Version) {
		http.Error(w, "invalid version or image name", http.StatusBadRequest)
		return
	}
	disk := image.DiskImage()
	if file[1] == ".qcow2" {
		disk = image.QCOW2()
	}
	packed, contentType, err := pack(disk, strings.TrimPrefix(file[1], ".raw"))
	if err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	w.Header().Set("Content-Type", contentType)
	w.Header().Set("Content-Disposition", fmt.Sprintf("attachment; filename=%q", file[0]))
	http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(packed))
}

func pack(disk []byte, extension string) (packed []byte, contentType string, err error) {
	var buffer bytes.Buffer
	var packer io.WriteCloser
	contentType = "application/octet-stream"
	switch extension {
	case ".xz":
		contentType = "application/x-xz"
		packer, err = xz.NewWriter(&buffer)
	case ".gz":
		contentType = "application/gzip"
		packer = gzip.NewWriter(&buffer)
	case ".zst":
		packer, err = zstd.NewWriter(&buffer)
	default:
		return disk, contentType, nil
	}
	if err != nil {
		return nil, "", err
	}
	if _, err := packer.Write(disk); err != nil {
		return nil, "", err
	}
	err = packer.Close()
	return buffer.Bytes(), contentType, err
}
