package conformance

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/hatalos/pulumi-hatalos/tests/lab"
	"github.com/hatalos/pulumi-hatalos/tests/lab/machine"
	"github.com/hatalos/pulumi-hatalos/tests/lab/tools"
)

const patience = 4 * time.Minute

// pair is two control planes that share a VIP, with the config that `talosctl gen config` makes.
type pair struct {
	lab.Cluster

	// first is bootstrapped. second has an extension's service that waits for ever.
	first, second *lab.MetalMachine
	vip           string
	// plain is the config's file, which has no VIP.
	plain string
}

func newPair(t *testing.T, kind machine.Kind, subnet string) *pair {
	l := lab.New(t)
	l.Kind, l.RealDelays = kind, true
	p := &pair{
		Cluster: lab.Cluster{Talosconfig: filepath.Join(l.Dir, "talosconfig"), Kubeconfig: filepath.Join(l.Dir, "kubeconfig")},
		vip:     subnet + ".10", plain: filepath.Join(l.Dir, "controlplane.yaml"),
	}
	offline(t, "gen", "config", "lab", "https://"+p.vip+":6443", "--output", l.Dir, "--kubernetes-version", tools.KubernetesVersion,
		"--config-patch", `{apiVersion: v1alpha1, kind: HostnameConfig, $patch: delete}`)
	config := offline(t, "machineconfig", "patch", p.plain, "--patch", p.vipPatch())

	rack := l.Metal(subnet + ".0/24")
	launch := func(host, name string, waiting ...string) *lab.MetalMachine {
		m := rack.Add(subnet+host, func(hardware *lab.Hardware) {
			spec := &hardware.Spec
			spec.Platform, spec.Hostname, spec.UserData, spec.Faults.WaitingServices = machine.OpenStack, name, config, waiting
		})
		require.NoError(t, m.Start())
		return m
	}
	p.first, p.second = launch(".11", "first"), launch(".12", "second", "agent")
	p.first.WaitForTalosAPI(t)
	p.second.WaitForTalosAPI(t)
	return p
}

func (p *pair) vipPatch() string {
	return fmt.Sprintf("{apiVersion: v1alpha1, kind: Layer2VIPConfig, name: %s, link: enp1s0}", p.vip)
}

// offline runs one of talosctl's commands that take no talosconfig.
func offline(t *testing.T, args ...string) []byte {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "talosctl", args...)
	cmd.Stderr = t.Output()
	out, err := cmd.Output()
	require.NoError(t, err)
	return out
}

// ask returns all that talosctl prints, a failure too.
func (p *pair) ask(t *testing.T, m *lab.MetalMachine, args ...string) string {
	cmd := exec.CommandContext(t.Context(), "talosctl", append([]string{"-e", m.Address.String(), "-n", m.Address.String()}, args...)...)
	cmd.Env = append(os.Environ(), "TALOSCONFIG="+p.Talosconfig)
	out, _ := cmd.CombinedOutput()
	return string(out)
}

// await repeats a command until its output matches.
func (p *pair) await(t *testing.T, pattern string, m *lab.MetalMachine, args ...string) {
	t.Helper()
	lab.Eventually(t, patience, fmt.Sprintf("%q in %q on %s", pattern, args, m.Name()), func() error {
		if out := p.ask(t, m, args...); !regexp.MustCompile(pattern).MatchString(out) {
			return fmt.Errorf("got %.2000s", out)
		}
		return nil
	})
}

func (p *pair) patch(t *testing.T, m *lab.MetalMachine, patch string) {
	t.Helper()
	require.Contains(t, p.ask(t, m, "patch", "machineconfig", "--patch", patch), "without a reboot")
}

// holds asks the kernel, and so takes no time.
func (p *pair) holds(t *testing.T, m *lab.MetalMachine) bool {
	out, err := m.Namespace().Command(t.Context(), "ip", "-oneline", "address", "show", "to", p.vip).Output()
	require.NoError(t, err)
	return len(out) > 0
}

// apiServerPod is the manifest that Talos has written.
func (p *pair) apiServerPod(t *testing.T, m *lab.MetalMachine) string {
	return p.ask(t, m, "get", "staticpods", "kube-apiserver", "-o", "jsonpath={.spec}")
}
