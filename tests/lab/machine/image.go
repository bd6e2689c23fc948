package machine

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
)

// EmptySchematic is the Image Factory's id for an image with no customisation.
const EmptySchematic = "376567988ad370138ad8b2698212367b8edcb69b5fd68c80be1f2ec7d603b4ba"

// Image identifies a build of Talos.
type Image struct {
	// Version is the Talos version with its "v", such as v1.12.6.
	Version string `json:"version"`
	// Schematic is the Image Factory's id. It is empty for an image that did not come from the factory.
	Schematic string `json:"schematic,omitempty"`
}

const (
	diskImageMagic = "hatalos-lab-image\n"
	// Image services expect a raw disk to be a whole number of sectors.
	diskImageSize = 4096
)

// DiskImage returns the raw disk that stands in for the image: a marker line, a line of JSON, and zero padding.
func (i Image) DiskImage() []byte {
	disk := make([]byte, diskImageSize)
	copy(disk, fmt.Sprintf("%s{\"version\":%q,\"schematic\":%q}\n", diskImageMagic, i.Version, i.Schematic))
	return disk
}

// ParseDiskImage identifies a raw disk. Anything else, such as a disk that is still compressed, would not boot and
// is an error.
func ParseDiskImage(disk []byte) (Image, error) {
	rest, ok := bytes.CutPrefix(disk, []byte(diskImageMagic))
	if !ok {
		return Image{}, errors.New("not a bootable raw disk image")
	}
	line, _, _ := bytes.Cut(rest, []byte("\n"))
	var image Image
	if err := json.Unmarshal(line, &image); err != nil {
		return Image{}, fmt.Errorf("damaged disk image: %w", err)
	}
	return image, nil
}
