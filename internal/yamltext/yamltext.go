// Package yamltext reads the YAML and JSON that users pass as text, such as patches, as people save it.
// Such text holds keys and passwords, so errors name a line and never a value.
package yamltext

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v4"
)

// Documents returns the root of each document that is not empty. An error starts with "it" or "line", and names a fix
// where there is one.
func Documents(text string) ([]*yaml.Node, error) {
	switch {
	case len(text) > MaxBytes:
		return nil, LimitError(fmt.Sprintf("it is %d bytes and the limit is %d; move the bulk elsewhere", len(text), MaxBytes))
	case !utf8.ValidString(text) || strings.ContainsRune(text, 0):
		return nil, errors.New("it is not UTF-8 text; save the file as UTF-8")
	}
	var documents []*yaml.Node
	decoder, left := yaml.NewDecoder(strings.NewReader(Normalize(text))), budget{MaxValues, MaxBytes}
	for {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return documents, nil
		} else if err != nil {
			return nil, syntaxError(err, text)
		}
		if err := left.spend(&document, MaxDepth); err != nil {
			return nil, err
		}
		for _, root := range document.Content {
			if err := misread(root, false); err != nil {
				return nil, err
			}
			if len(root.Content) > 0 || root.Kind == yaml.ScalarNode && root.Tag != "!!null" {
				documents = append(documents, root)
			}
		}
		if len(documents) > MaxDocuments {
			return nil, LimitError(fmt.Sprintf("it has over %d documents; merge some", MaxDocuments))
		}
	}
}

var (
	editorMarks = strings.NewReplacer("\ufeff", "", "\r\n", "\n", "\r", "\n")
	leadingTabs = regexp.MustCompile(`^\n*(\t+)`)
)

// Normalize drops what an editor adds: byte order marks, carriage returns, and the tabs that indent a whole text in a
// Go program. Lines keep their numbers.
func Normalize(text string) string {
	text = editorMarks.Replace(text)
	if margin := leadingTabs.FindStringSubmatch(text); margin != nil {
		text = strings.TrimRight(strings.ReplaceAll("\n"+text, "\n"+margin[1], "\n")[1:], "\t")
	}
	return text
}

// UnseenCause returns, as the end of a message, what a parser's error does not name and the eye easily misses.
func UnseenCause(text string) string {
	switch text = Normalize(text); {
	case strings.HasPrefix(strings.TrimSpace(text), "```"):
		return "; remove the Markdown fence around it"
	case strings.ContainsRune(text, noBreakSpace):
		return "; it has no-break spaces, as text from a web page does, so retype its spaces"
	case indentedWithTab.MatchString(text) && !json.Valid([]byte(text)):
		return "; indent with spaces, not tabs"
	default:
		return ""
	}
}

var indentedWithTab = regexp.MustCompile(`\n *\t`)

func syntaxError(err error, text string) error {
	// The parser would quote the alias, which is more likely a password than a typo.
	if strings.Contains(err.Error(), "unknown anchor") {
		return errors.New("it has an alias without an anchor; put a value that starts with * in quotes")
	}
	return fmt.Errorf("it is not valid YAML or JSON: %s%s", strings.Join(strings.Fields(err.Error()), " "), UnseenCause(text))
}
