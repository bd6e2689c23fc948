package machine

import (
	"bytes"
	"encoding/binary"
	"errors"
)

// qcow2Header is that of version 2.
type qcow2Header struct {
	Magic                       [4]byte
	Version                     uint32
	BackingOffset               uint64
	BackingSize, ClusterBits    uint32
	Size                        uint64
	Encryption, L1Size          uint32
	L1Offset, RefcountOffset    uint64
	RefcountClusters, Snapshots uint32
	SnapshotsOffset             uint64
}

var qcow2Magic = [4]byte{'Q', 'F', 'I', 0xfb}

// A cluster is as large as the disk, so each part of the file takes one.
const (
	clusterBits = 12

	refcountTableAt = 1 << clusterBits
	refcountsAt     = 2 << clusterBits
	l1At            = 3 << clusterBits
	l2At            = 4 << clusterBits
	dataAt          = 5 << clusterBits
)

// QCOW2 returns the image's disk in that format.
func (i Image) QCOW2() []byte {
	const usedOnce = 1 << 63
	file := make([]byte, dataAt)
	_, _ = binary.Encode(file, binary.BigEndian, qcow2Header{ // It fits.
		Magic: qcow2Magic, Version: 2, ClusterBits: clusterBits, Size: diskImageSize,
		L1Size: 1, L1Offset: l1At, RefcountOffset: refcountTableAt, RefcountClusters: 1,
	})
	binary.BigEndian.PutUint64(file[refcountTableAt:], refcountsAt)
	for cluster := range dataAt>>clusterBits + 1 {
		binary.BigEndian.PutUint16(file[refcountsAt+2*cluster:], 1)
	}
	binary.BigEndian.PutUint64(file[l1At:], usedOnce|l2At)
	binary.BigEndian.PutUint64(file[l2At:], usedOnce|dataAt)
	return append(file, i.DiskImage()...)
}

// ParseQCOW2 identifies what [Image.QCOW2] wrote.
func ParseQCOW2(file []byte) (Image, error) {
	if !bytes.HasPrefix(file, qcow2Magic[:]) || len(file) != dataAt+diskImageSize {
		return Image{}, errors.New("not a whole qcow2 image of the lab's")
	}
	return ParseDiskImage(file[dataAt:])
}
