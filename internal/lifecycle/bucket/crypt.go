package bucket

import (
	"bytes"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"

	"github.com/siderolabs/talos/pkg/machinery/config/generate/secrets"
	"golang.org/x/crypto/nacl/secretbox"
	"golang.org/x/crypto/scrypt"
)

// Snapshots have the format of rclone's crypt backend, which the scheduled job writes, and with which a user can read
// them. rclone's own package would bring most of that program with it.
const (
	magic     = "RCLONE\x00\x00"
	blockSize = 64 << 10
	// Salt is rclone's password2.
	Salt = "hatalos"
)

var errUnreadable = errors.New("it is damaged, or of a cluster with other secrets")

// Password returns that of a cluster's snapshots. It follows the keys that encrypt Secrets, which only control planes
// have, and which no rotation changes. How it is derived is a stored format.
func Password(bundle *secrets.Bundle) string {
	return fmt.Sprintf("%x", sha256.Sum256([]byte("hatalos backup "+bundle.Secrets.SecretboxEncryptionSecret+bundle.Secrets.AESCBCEncryptionSecret)))
}

// box seals or opens the blocks of one file, in their order.
type box struct {
	key   [32]byte
	nonce [24]byte
}

func newBox(password string) (*box, error) {
	b := &box{}
	key, err := scrypt.Key([]byte(password), []byte(Salt), 1<<14, 8, 1, len(b.key))
	copy(b.key[:], key)
	return b, err
}

// each passes a stream on in blocks of a size. The nonce counts them, as a little-endian number.
func (b *box) each(from io.Reader, size int, use func([]byte) error) error {
	for block := new(bytes.Buffer); ; block.Reset() {
		if _, err := block.ReadFrom(io.LimitReader(from, int64(size))); err != nil || block.Len() == 0 {
			return err
		}
		if err := use(block.Bytes()); err != nil {
			return err
		}
		for i := range b.nonce {
			if b.nonce[i]++; b.nonce[i] != 0 {
				break
			}
		}
	}
}

func encrypt(to io.Writer, from io.Reader, password string) error {
	b, err := newBox(password)
	if err != nil {
		return err
	}
	_, _ = rand.Read(b.nonce[:]) // It never fails.
	if _, err := to.Write(append([]byte(magic), b.nonce[:]...)); err != nil {
		return err
	}
	return b.each(from, blockSize, func(block []byte) error {
		_, err := to.Write(secretbox.Seal(nil, block, &b.nonce, &b.key))
		return err
	})
}

// decrypt cannot tell that whole blocks are missing at the end. A snapshot's own checksum does.
func decrypt(to io.Writer, from io.Reader, password string) error {
	b, err := newBox(password)
	if err != nil {
		return err
	}
	header, err := io.ReadAll(io.LimitReader(from, int64(len(magic)+len(b.nonce))))
	if err != nil {
		return err
	}
	nonce, found := bytes.CutPrefix(header, []byte(magic))
	if !found || copy(b.nonce[:], nonce) < len(b.nonce) {
		return errors.New("it is not one that the package has saved; download it, and give its path")
	}
	return b.each(from, blockSize+secretbox.Overhead, func(block []byte) error {
		plain, whole := secretbox.Open(nil, block, &b.nonce, &b.key)
		if !whole {
			return errUnreadable
		}
		_, err := to.Write(plain)
		return err
	})
}
