package diagnose

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"go.yaml.in/yaml/v4"

	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/desired"
)

const (
	redacted = "[redacted]"
	// minSecretLength keeps values such as "true" from being struck out of every message.
	minSecretLength = 6
	maxLineLength   = 600
)

var (
	// secretKey matches the config keys under which every value is treated as secret.
	secretKey = regexp.MustCompile(`(?i)(secret|token|passw(or)?d|passphrase|key|credentials?|auth|^env|^contents?)$`)

	secretShapes = []struct {
		pattern *regexp.Regexp
		with    string
	}{
		{regexp.MustCompile(`(?s)-----BEGIN [A-Z0-9 ]*KEY-----.*?(-----END [A-Z0-9 ]*-----|$)`), redacted},
		// PEM in base64, as configs hold it; then join tokens.
		{regexp.MustCompile(`LS0tLS1CRUdJTi[A-Za-z0-9+/=]*`), redacted},
		{regexp.MustCompile(`\b[a-z0-9]{6}\.[a-z0-9]{16}\b`), redacted},
		{regexp.MustCompile(`(://)[^/@\s]+@`), "${1}" + redacted + "@"},
		{regexp.MustCompile(`(?i)((?:secret|token|password|passphrase)(?:=|\\?": ?)\\?"?|bearer )[^\s"\\&]+`), "${1}" + redacted},
	}
)

// redactor strikes secrets out of text that came from a node: whatever its config holds under a
// secret key, and whatever has a secret's shape.
type redactor struct {
	known *strings.Replacer
}

func newRedactor(nodes []desired.Node) redactor {
	values := map[string]bool{}
	for _, node := range nodes {
		decoder := yaml.NewDecoder(strings.NewReader(node.Config))
		for document := new(yaml.Node); decoder.Decode(document) == nil; document = new(yaml.Node) {
			collectSecrets(document, false, values)
		}
	}
	var secrets []string
	for value := range values {
		secrets = append(secrets, value)
	}
	// The longest goes first, or a secret that begins with another would keep its tail.
	slices.SortFunc(secrets, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	var pairs []string
	for _, secret := range secrets {
		pairs = append(pairs, secret, redacted)
	}
	return redactor{strings.NewReplacer(pairs...)}
}

func collectSecrets(node *yaml.Node, secret bool, values map[string]bool) {
	if secret && node.Kind == yaml.ScalarNode {
		for line := range strings.Lines(node.Value) {
			if line = strings.TrimSpace(line); len(line) >= minSecretLength {
				values[line] = true
			}
		}
	}
	for i, child := range node.Content {
		if node.Kind != yaml.MappingNode {
			collectSecrets(child, secret, values)
		} else if i%2 == 1 {
			collectSecrets(child, secret || secretKey.MatchString(node.Content[i-1].Value), values)
		}
	}
}

// line also makes the text safe and short enough for a terminal.
func (r redactor) line(text string) string {
	text = r.known.Replace(text)
	for _, shape := range secretShapes {
		text = shape.pattern.ReplaceAllString(text, shape.with)
	}
	runes := []rune(strings.Map(func(c rune) rune {
		if unicode.IsControl(c) {
			return ' '
		}
		return c
	}, text))
	if len(runes) > maxLineLength {
		// A Go error names its cause last.
		return string(runes[:maxLineLength/2]) + " ... " + string(runes[len(runes)-maxLineLength/2:])
	}
	return string(runes)
}

func (r redactor) finding(f *Finding) *Finding {
	clean := *f
	clean.Evidence = nil
	for _, evidence := range f.Evidence {
		clean.Evidence = append(clean.Evidence, r.line(evidence))
	}
	return &clean
}
