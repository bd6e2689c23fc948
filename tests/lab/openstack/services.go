package openstack

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/hatalos/pulumi-hatalos/tests/lab/tools"
)

// python is Debian's, which alone sees Debian's OpenStack packages.
const python = "/usr/bin/python3"

// Plugin is the real OpenStack provider behind Pulumi's bridge.
var Plugin = tools.Module{Name: "pulumi-resource-openstack", Dir: "tests/lab/tools/openstack", Package: "."}

// The services' databases, migrated and seeded. Each cloud starts from a copy.
var (
	// Services is for [Start].
	Services tools.Tool = oneRegion
	// RegionalServices is for [StartRegions].
	RegionalServices tools.Tool = twoRegions
)

var (
	oneRegion  = template{command: "openstack-services", regions: 1}
	twoRegions = template{command: "openstack-regional-services", regions: 2}
)

type template struct {
	command string
	regions int
}

func (t template) Command() string { return t.command }

// arguments are Python's, for one of the services' actions.
func (t template) arguments(action, root string) []string {
	return []string{"-B", "-m", "oslab", action, root, "--regions", strconv.Itoa(t.regions)}
}

func (t template) Provide(ctx context.Context) (string, error) {
	source, err := servicesDir()
	if err != nil {
		return "", err
	}
	versions, err := install(ctx, source)
	if err != nil {
		return "", err
	}
	code, codeErr := tools.ContentKey(filepath.Join(source, "oslab"))
	config, configErr := tools.ContentKey(filepath.Join(source, "conf"))
	if err := errors.Join(codeErr, configErr); err != nil {
		return "", err
	}
	return tools.Cached(ctx, t.Command(), versions+code+config, func(dir string) error {
		tools.Sayf("setting up OpenStack's databases in %s; this happens once and takes about a minute", dir)
		// The lab does not exist yet, so the services get namespaces of their own.
		args := []string{"--net", "--pid", "--fork", "--kill-child"}
		if os.Geteuid() != 0 {
			args = append(args, "--map-root-user")
		}
		const script = `PATH=$PATH:/usr/sbin:/sbin ip link set lo up && exec "$@"`
		args = append(args, "sh", "-c", script, "sh", python)
		return tools.Run(ctx, source, "unshare", append(args, t.arguments("prepare", dir)...)...)
	})
}

func servicesDir() (string, error) {
	root, err := tools.Root()
	return filepath.Join(root, "tests", "lab", "openstack", "services"), err
}

// install returns the versions of the Debian packages that the services come from. Root gets those that are missing
// installed; anyone else is told how.
func install(ctx context.Context, source string) (string, error) {
	list, err := os.ReadFile(filepath.Join(source, "packages.txt"))
	if err != nil {
		return "", err
	}
	packages := strings.Fields(string(list))
	if versions, complete := installedVersions(ctx, packages); complete {
		return versions, nil
	}
	if release, _ := os.ReadFile("/etc/debian_version"); !strings.HasPrefix(string(release), "12.") {
		return "", errors.New("the lab's OpenStack needs Debian 12, and 600 MB of its packages")
	}
	if err := tools.InstallDebianPackages(ctx, packages...); err != nil {
		return "", err
	}
	versions, _ := installedVersions(ctx, packages)
	return versions, nil
}

func installedVersions(ctx context.Context, packages []string) (versions string, complete bool) {
	args := append([]string{"--show", "--showformat=status=${db:Status-Status} ${Version}\n"}, packages...)
	out, err := exec.CommandContext(ctx, "dpkg-query", args...).Output()
	return string(out), err == nil && strings.Count(string(out), "status=installed ") == len(packages)
}

// start runs the services in root from a copy of the prepared databases, and returns once all of them answer.
func (t template) start(prepared, root string) (stop func() error, err error) {
	source, err := servicesDir()
	if err != nil {
		return nil, err
	}
	if err := os.CopyFS(filepath.Join(root, "data"), os.DirFS(filepath.Join(prepared, "data"))); err != nil {
		return nil, err
	}
	var stderr strings.Builder
	cmd := exec.Command(python, t.arguments("run", root)...)
	cmd.Dir, cmd.Stderr = source, &stderr
	stdin, stdinErr := cmd.StdinPipe()
	stdout, stdoutErr := cmd.StdoutPipe()
	if err := errors.Join(stdinErr, stdoutErr, cmd.Start()); err != nil {
		return nil, err
	}
	stop = func() error { return errors.Join(stdin.Close(), cmd.Wait()) }
	if _, err := bufio.NewReader(stdout).ReadString('\n'); err != nil {
		return nil, fmt.Errorf("starting OpenStack: %w\n%s", stop(), &stderr)
	}
	return stop, nil
}
