package lab

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/hatalos/pulumi-hatalos/tests/lab/fabric"
	"github.com/hatalos/pulumi-hatalos/tests/lab/factory"
	"github.com/hatalos/pulumi-hatalos/tests/lab/talos"
	"github.com/hatalos/pulumi-hatalos/tests/lab/tools"
)

const settingsVariable = "HATALOS_LAB_SETTINGS"

// settings is what the outermost process hands to the ones inside.
type settings struct {
	Scratch, Logs string
	Tools         map[string]string
	// Cgroups are set if the tools include real Talos.
	Cgroups talos.Cgroups
}

// The lab of this process, set before any test runs.
var (
	current       settings
	currentFabric *fabric.Fabric
)

// Main is the TestMain of a suite: it provides the tools, and runs the tests in isolation. It does nothing with
// -short, or when -run selects none of the suite's tests.
func Main(m *testing.M, needs ...tools.Tool) {
	if os.Getenv(stageVariable) == "" {
		exitUnlessSelected(m)
	}
	Run(m.Run, needs...)
}

// MainOnHost is [Main] without isolation or a fabric, for a suite that runs against a real cloud.
func MainOnHost(m *testing.M, needs ...tools.Tool) {
	exitUnlessSelected(m)
	exit(withTools(needs, func() (int, error) {
		var err error
		if current.Scratch, err = os.MkdirTemp("", "hatalos-lab-"); err != nil {
			return 0, err
		}
		defer os.RemoveAll(current.Scratch)
		if err := linkTools(); err != nil {
			return 0, err
		}
		return m.Run(), nil
	}))
}

// Run provides the tools, calls work in isolation, and exits with its status. It starts the program again to do so,
// so it belongs at the top of main.
func Run(work func() int, needs ...tools.Tool) {
	stage := os.Getenv(stageVariable)
	if stage == "" {
		exit(withTools(slices.Concat(tools.Network(), needs), launch))
	}
	if err := json.Unmarshal([]byte(os.Getenv(settingsVariable)), &current); err != nil {
		exit(0, err)
	}
	if stage == stageInit {
		exit(runInit(current.Scratch))
	}
	if err := settleIn(); err != nil {
		exit(0, err)
	}
	exit(work(), nil)
}

func exit(status int, err error) {
	if err != nil {
		tools.Sayf("%v", err)
		status = 1
	}
	os.Exit(status)
}

// exitUnlessSelected spares a suite that has nothing to run the cost of its tools.
func exitUnlessSelected(m *testing.M) {
	flag.Parse()
	if flag.Lookup("test.list").Value.String() != "" {
		os.Exit(m.Run())
	}
	if testing.Short() {
		fmt.Println("these tests need the lab: make test-lab")
		os.Exit(0)
	}
	listed, err := exec.Command("/proc/self/exe", "-test.list", topLevel(flag.Lookup("test.run").Value.String())).Output()
	if err == nil && len(listed) == 0 {
		os.Exit(m.Run())
	}
}

// topLevel reduces a -run pattern to the part that selects top-level tests.
func topLevel(pattern string) string {
	var kept strings.Builder
	depth, inSubtest, escaped := 0, false, false
	for _, c := range pattern {
		switch {
		case escaped:
			escaped = false
		case c == '\\':
			escaped = true
		case c == '(' || c == '[':
			depth++
		case c == ')' || c == ']':
			depth--
		case depth == 0 && (c == '/' || c == '|'):
			inSubtest = c == '/'
		}
		if !inSubtest {
			kept.WriteRune(c)
		}
	}
	return "(" + kept.String() + ")"
}

// withTools calls run once the tools and a directory for logs exist. The logs stay only if it fails.
func withTools(needs []tools.Tool, run func() (int, error)) (int, error) {
	current.Tools = map[string]string{}
	for _, tool := range needs {
		if current.Tools[tool.Command()] != "" {
			continue
		}
		path, err := tool.Provide(context.Background())
		if err != nil {
			return 0, fmt.Errorf("%s: %w", tool.Command(), err)
		}
		current.Tools[tool.Command()] = path
	}
	root, err := tools.Root()
	if err != nil {
		return 0, err
	}
	logs := filepath.Join(root, "bin", "lab-logs")
	if err := os.MkdirAll(logs, 0o755); err != nil {
		return 0, err
	}
	if current.Logs, err = os.MkdirTemp(logs, strings.TrimSuffix(filepath.Base(os.Args[0]), ".test")+"-"); err != nil {
		return 0, err
	}
	status, err := run()
	if err != nil || status == 0 || status == interruptedStatus {
		return status, errors.Join(err, os.RemoveAll(current.Logs))
	}
	tools.Sayf("logs are in %s", current.Logs)
	return status, nil
}

func launch() (status int, err error) {
	cache, err := tools.CacheDir()
	if err != nil {
		return 0, err
	}
	// Every lab mounts its own file system here, so the directory itself stays empty.
	current.Scratch = filepath.Join(cache, "run")
	if err := os.MkdirAll(current.Scratch, 0o755); err != nil {
		return 0, err
	}
	if hasRealTalos() {
		if current.Cgroups, err = talos.NewCgroups(); err != nil {
			return 0, err
		}
		defer func() { err = errors.Join(err, current.Cgroups.Remove()) }()
	}
	encoded, err := json.Marshal(current)
	if err != nil {
		return 0, err
	}
	if err := os.Setenv(settingsVariable, string(encoded)); err != nil {
		return 0, err
	}
	return runIsolated()
}

// settleIn drops the user's environment, with its proxies and cloud credentials, and starts the fabric, the
// Image Factory and the registries.
func settleIn() (err error) {
	for _, entry := range os.Environ() {
		name, _, _ := strings.Cut(entry, "=")
		if !strings.HasPrefix(name, "HATALOS_") && !slices.Contains([]string{"PATH", "TERM", "NO_COLOR"}, name) {
			err = errors.Join(err, os.Unsetenv(name))
		}
	}
	err = errors.Join(err, os.Setenv("HOME", current.Scratch), os.Setenv("TMPDIR", current.Scratch), linkTools())
	if err != nil {
		return err
	}
	if currentFabric, err = fabric.New(); err != nil {
		return err
	}
	if err := serveRegistries(); err != nil {
		return err
	}
	certificate, err := factory.Serve(currentFabric)
	if err != nil {
		return err
	}
	trusted := filepath.Join(current.Scratch, "ca.pem")
	return errors.Join(os.WriteFile(trusted, certificate, 0o600), os.Setenv("SSL_CERT_FILE", trusted))
}

// linkTools puts the tools at the front of PATH.
func linkTools() error {
	bin := filepath.Join(current.Scratch, "bin")
	err := os.Mkdir(bin, 0o755)
	for name, path := range current.Tools {
		err = errors.Join(err, os.Symlink(path, filepath.Join(bin, name)))
	}
	return errors.Join(err, os.Setenv("PATH", bin+string(os.PathListSeparator)+os.Getenv("PATH")))
}
