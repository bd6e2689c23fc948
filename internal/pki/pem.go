package pki

import (
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"strings"
)

// MaxPEMBytes is the most that a user's certificates or key may take.
const MaxPEMBytes = 64 << 10

const certificateBlock = "CERTIFICATE"

// Chain is a certificate, followed by those of its issuers.
type Chain []*x509.Certificate

// PEM returns the certificates and nothing else, so a key that shared their file is not published with them.
func (c Chain) PEM() string {
	var text strings.Builder
	for _, certificate := range c {
		text.WriteString(encodePEM(certificateBlock, certificate.Raw))
	}
	return text.String()
}

// ParseChain reads one certificate or more. Its errors hold nothing of the text.
func ParseChain(text string) (Chain, error) {
	blocks, err := blocksOf(text, certificateBlock)
	if err != nil {
		return nil, err
	}
	chain := make(Chain, len(blocks))
	for i, block := range blocks {
		if chain[i], err = x509.ParseCertificate(block.Bytes); err != nil {
			return nil, fmt.Errorf("its certificate number %d is damaged; export it again", i+1)
		}
	}
	return chain, nil
}

// ParseKey returns the private key in a text, alone and in PEM. Its errors hold nothing of the text.
func ParseKey(text string) (string, error) {
	blocks, err := blocksOf(text, "PRIVATE KEY")
	if err != nil {
		return "", err
	}
	if key := blocks[0]; strings.HasPrefix(key.Type, "ENCRYPTED") || len(key.Headers) > 0 {
		return "", errors.New("the key has a passphrase; remove it with `openssl pkey`, and keep the result as a secret of the stack")
	}
	return encodePEM(blocks[0].Type, blocks[0].Bytes), nil
}

// blocksOf takes PEM as editors and YAML leave it: indented, with a byte order mark, or with other line ends.
func blocksOf(text, kind string) ([]*pem.Block, error) {
	if len(text) > MaxPEMBytes {
		return nil, fmt.Errorf("it is %d bytes and the limit is %d; leave out what is not needed", len(text), MaxPEMBytes)
	}
	var rest []byte
	for line := range strings.Lines(strings.ReplaceAll(text, "\ufeff", "")) {
		rest = append(rest, strings.TrimSpace(line)+"\n"...)
	}
	var blocks []*pem.Block
	for block, rest := pem.Decode(rest); block != nil; block, rest = pem.Decode(rest) {
		if strings.HasSuffix(block.Type, kind) {
			blocks = append(blocks, block)
		}
	}
	if len(blocks) == 0 {
		return nil, fmt.Errorf("it holds no BEGIN %s block; pass the text of a PEM file, not its name", kind)
	}
	return blocks, nil
}
