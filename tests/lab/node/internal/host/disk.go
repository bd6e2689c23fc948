package host

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/hatalos/pulumi-hatalos/tests/lab/machine"
)

// The partitions of the system disk, by their Talos labels. Each is a folder of the machine's directory.
const (
	BootPartition      = "BOOT"
	StatePartition     = "STATE"
	EphemeralPartition = "EPHEMERAL"
)

// Disk is the machine's system disk.
type Disk struct{ dir string }

// OpenDisk returns the system disk of a machine.
func OpenDisk(spec machine.Spec) Disk { return Disk{dir: spec.Dir} }

// Path locates a file on a partition.
func (d Disk) Path(partition string, name ...string) string {
	return filepath.Join(d.dir, partition, filepath.Join(name...))
}

// RunPath locates a file that is written afresh at every boot.
func (d Disk) RunPath(name ...string) string { return d.Path("run", name...) }

// Wipe empties a partition.
func (d Disk) Wipe(partition string) error { return os.RemoveAll(d.Path(partition)) }

// Installation is what the boot partition holds.
type Installation struct {
	Device string        `json:"device"`
	Image  machine.Image `json:"image"`
	// Previous is the other boot slot.
	Previous machine.Image `json:"previous,omitzero"`
	// Erased marks a disk that a reset has wiped whole.
	Erased bool `json:"erased,omitempty"`
}

// Installation reads the boot partition. It is the zero value if Talos was never installed.
func (d Disk) Installation() (Installation, error) {
	var installation Installation
	data, err := os.ReadFile(d.Path(BootPartition, "installation.json"))
	if errors.Is(err, fs.ErrNotExist) {
		return installation, nil
	}
	if err != nil {
		return installation, err
	}
	return installation, json.Unmarshal(data, &installation)
}

// Install writes the boot partition.
func (d Disk) Install(installation Installation) error {
	data, err := json.Marshal(installation)
	if err != nil {
		return err
	}
	return WriteFile(d.Path(BootPartition, "installation.json"), data)
}

// WriteFile replaces a file in one step, so that neither a reader nor a power cut meets half of it.
func WriteFile(path string, data []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	if err := os.WriteFile(path+".new", data, 0o600); err != nil {
		return err
	}
	return os.Rename(path+".new", path)
}
