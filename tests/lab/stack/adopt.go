package stack

import (
	"bytes"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"

	"github.com/stretchr/testify/require"

	"github.com/hatalos/pulumi-hatalos/tests/lab"
	"github.com/hatalos/pulumi-hatalos/tests/lab/tools"
)

var configCommand = regexp.MustCompile(`(?m)^#   pulumi config set --secret (\w+) < "(.*)"$`)

// Adopt runs the plugin's adopt command, and follows the comment at the top of the program that it prints, short of
// deploying it. It returns the stack, and all that the command printed.
func Adopt(t lab.T, l *lab.Lab, clients *lab.Cluster) (*Stack, string) {
	t.Helper()
	secrets := filepath.Join(filepath.Dir(clients.Talosconfig), "adopted")
	var program, remarks bytes.Buffer
	command := exec.CommandContext(t.Context(), tools.Product.Name, "adopt", "--talosconfig", clients.Talosconfig, "--secrets-dir", secrets)
	command.Stdout, command.Stderr = &program, &remarks
	require.NoError(t, command.Run(), "%s\n%s", &program, &remarks)

	s := FromYAML(t, l, program.String())
	for _, match := range configCommand.FindAllStringSubmatch(program.String(), -1) {
		info, err := os.Stat(match[2])
		require.NoError(t, err)
		require.Equal(t, fs.FileMode(0o600), info.Mode().Perm())
		text, err := os.ReadFile(match[2])
		require.NoError(t, err)
		s.SetSecret(t, match[1], string(text))
	}
	return s, program.String() + remarks.String()
}
