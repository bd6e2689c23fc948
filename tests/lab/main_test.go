package lab

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const subjectVariable = "HATALOS_TEST_SUBJECT"

// These tests watch a lab from outside: they run this binary again as the subject.
func TestMain(m *testing.M) {
	if os.Getenv(subjectVariable) != "" {
		Run(subject)
	}
	exitUnlessSelected(m)
	os.Exit(m.Run())
}

// subject reports what it sees, and leaves a file and a detached process behind. It fails once its input ends.
func subject() int {
	orphan := exec.Command("sleep", "600")
	orphan.Stdout, orphan.SysProcAttr = os.Stdout, &syscall.SysProcAttr{Setsid: true}
	routes, err := exec.Command("ip", "route").Output()
	litter := filepath.Join(os.TempDir(), "litter")
	fmt.Println(litter, current.Logs, len(routes), os.Getenv("AWS_PROFILE") == "", err, orphan.Start(),
		os.WriteFile(litter, nil, 0o600))
	_, _ = io.Copy(io.Discard, os.Stdin)
	return 3
}

func TestIsolation(t *testing.T) {
	for name, test := range map[string]struct {
		signal    os.Signal
		status    int
		keepsLogs bool
	}{
		"failed":      {status: 3, keepsLogs: true},
		"interrupted": {signal: os.Interrupt, status: interruptedStatus},
		"killed":      {signal: os.Kill, status: -1, keepsLogs: true},
	} {
		t.Run(name, func(t *testing.T) {
			output, outputEnd, err := os.Pipe()
			require.NoError(t, err)
			inputEnd, input, err := os.Pipe()
			require.NoError(t, err)
			defer input.Close()
			cmd := exec.Command("/proc/self/exe")
			cmd.Env = append(os.Environ(), subjectVariable+"=1", "AWS_PROFILE=production")
			cmd.Stdin, cmd.Stdout = inputEnd, outputEnd
			require.NoError(t, cmd.Start())
			require.NoError(t, outputEnd.Close())
			require.NoError(t, output.SetDeadline(time.Now().Add(time.Minute)))

			report, err := bufio.NewReader(output).ReadString('\n')
			require.NoError(t, err)
			seen := strings.Fields(report)
			litter, logs := seen[0], seen[1]
			defer os.RemoveAll(logs)
			assert.Equal(t, []string{"0", "true", "<nil>", "<nil>", "<nil>"}, seen[2:],
				"no route, none of the user's settings, and no errors")

			if test.signal == nil {
				require.NoError(t, input.Close())
			} else {
				require.NoError(t, cmd.Process.Signal(test.signal))
			}
			require.Error(t, cmd.Wait())
			assert.Equal(t, test.status, cmd.ProcessState.ExitCode())
			_, err = io.ReadAll(output)
			assert.NoError(t, err, "the pipe closes only when the orphan is dead")
			assert.NoFileExists(t, litter)
			_, err = os.Stat(logs)
			assert.Equal(t, test.keepsLogs, err == nil, "whether the logs are kept")
		})
	}
}

func TestTopLevel(t *testing.T) {
	for pattern, want := range map[string]string{
		"":                    "()",
		"TestA/x/y":           "(TestA)",
		"TestA/x|TestB/(y|z)": "(TestA|TestB)",
		`Test(A|B)[/]\//x`:    `(Test(A|B)[/]\/)`,
	} {
		assert.Equal(t, want, topLevel(pattern))
	}
}
