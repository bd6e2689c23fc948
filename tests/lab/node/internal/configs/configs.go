// Package configs reads, judges and stores machine configs as the running version of Talos would.
package configs

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"reflect"

	"github.com/siderolabs/talos/pkg/machinery/config"
	"github.com/siderolabs/talos/pkg/machinery/config/configdiff"
	"github.com/siderolabs/talos/pkg/machinery/config/configloader"
	"github.com/siderolabs/talos/pkg/machinery/config/container"
	"github.com/siderolabs/talos/pkg/machinery/config/types/block/blockhelpers"
	"github.com/siderolabs/talos/pkg/machinery/config/types/v1alpha1"
	"github.com/siderolabs/talos/pkg/machinery/resources/cluster"
	configres "github.com/siderolabs/talos/pkg/machinery/resources/config"

	"github.com/hatalos/pulumi-hatalos/tests/lab/machine"
	"github.com/hatalos/pulumi-hatalos/tests/lab/node/internal/host"
)

// Mode is how the platform runs Talos, in the form that machinery's validation takes.
type Mode struct {
	Platform  machine.Platform
	Installed bool
}

func (m Mode) String() string {
	if m.Platform == machine.Metal {
		return "metal"
	}
	return "cloud"
}

// RequiresInstall reports whether a config must say where to install Talos.
func (m Mode) RequiresInstall() bool { return m.Platform == machine.Metal && !m.Installed }

// InContainer is never true of a lab machine.
func (Mode) InContainer() bool { return false }

// Parse decodes a config, refusing what is newer than the running Talos.
func Parse(image machine.Image, data []byte) (config.Provider, error) {
	readable := data
	if Minor(image.Version) > newestKnownToMachinery {
		readable = etcFile.ReplaceAll(data, nil)
	}
	cfg, err := configloader.NewFromBytes(readable)
	if err == nil {
		cfg, err = container.NewReadonly(data, cfg.Documents()...)
	}
	if err != nil {
		return nil, err
	}
	return cfg, checkKnownTo(image, cfg)
}

// Validate judges a config by itself and against this machine.
func Validate(ctx context.Context, h *host.Host, cfg config.Provider, mode Mode) (warnings []string, err error) {
	if cfg.RawV1Alpha1() == nil {
		return nil, errors.New("the applied machine configuration doesn't contain v1alpha1 config, did you mean to patch the machine config instead?")
	}
	if warnings, err = cfg.Validate(mode); err != nil {
		return nil, err
	}
	if mode.RequiresInstall() {
		if _, err := InstallDisk(ctx, h, cfg); err != nil {
			return nil, err
		}
	}
	return warnings, checkKubernetesVersions(h.Image, cfg)
}

// InstallDisk names the device that a config installs to. Only a selector is checked against the machine's disks:
// a wrong path passes validation and fails the installation.
func InstallDisk(ctx context.Context, h *host.Host, cfg config.Provider) (string, error) {
	selector, err := cfg.Machine().Install().DiskMatchExpression()
	if err != nil || selector == nil {
		return cfg.Machine().Install().Disk(), err
	}
	disks, err := blockhelpers.MatchDisks(ctx, h.Resources.State, selector)
	if err != nil {
		return "", err
	}
	if len(disks) == 0 {
		return "", fmt.Errorf("no disks matched the expression: %s", selector)
	}
	return disks[0].TypedSpec().DevPath, nil
}

// CheckImmediate refuses a change that needs a reboot. Documents other than v1alpha1 never do.
func CheckImmediate(current, next config.Provider) error {
	before, after := rebootingPart(current), rebootingPart(next)
	if reflect.DeepEqual(before, after) {
		return nil
	}
	diff, err := configdiff.DiffConfigs(container.NewV1Alpha1(before), container.NewV1Alpha1(after))
	if err != nil {
		return err
	}
	return fmt.Errorf("this config change can't be applied in immediate mode\ndiff:\n%s", diff)
}

// rebootingPart strips everything that Talos applies live.
//
//nolint:staticcheck // Deprecated fields still have their reboot rules.
func rebootingPart(cfg config.Provider) *v1alpha1.Config {
	rest := cfg.RawV1Alpha1().DeepCopy()
	rest.ConfigDebug, rest.ClusterConfig = nil, nil
	m := rest.MachineConfig
	m.MachineCA, m.MachineAcceptedCAs, m.MachineCertSANs = nil, nil, nil
	m.MachineTime, m.MachineInstall, m.MachineNetwork, m.MachineRegistries = nil, nil, nil, v1alpha1.RegistriesConfig{}
	m.MachineSysfs, m.MachineSysctls, m.MachineKernel, m.MachineLogging = nil, nil, nil, nil
	m.MachineControlPlane, m.MachineKubelet, m.MachinePods, m.MachineSeccompProfiles = nil, nil, nil, nil
	m.MachineNodeAnnotations, m.MachineNodeLabels, m.MachineNodeTaints = nil, nil, nil
	if f := m.MachineFeatures; f != nil {
		f.KubernetesTalosAPIAccessConfig, f.KubePrismSupport, f.HostDNSSupport, f.ImageCacheSupport = nil, nil, nil, nil
		f.FeatureNodeAddressSortAlgorithm = ""
	}
	return rest
}

// Activate makes a config the one that the machine runs.
func Activate(h *host.Host, cfg config.Provider) {
	machineType := configres.NewMachineType()
	machineType.SetMachineType(cfg.Machine().Type())
	h.Resources.Put(machineType)
	h.Resources.Put(host.Filled(cluster.NewInfo(), cluster.InfoSpec{ClusterID: cfg.Cluster().ID(), ClusterName: cfg.Cluster().Name()}))
	h.Resources.Put(configres.NewMachineConfigWithID(cfg, configres.ActiveID))
	h.Update(func(s *host.State) { s.Config = cfg })
}

func storedPath(h *host.Host) string { return h.Disk.Path(host.StatePartition, "config.yaml") }

// Persist makes a config the one that the machine boots with.
func Persist(h *host.Host, cfg config.Provider) error {
	data, err := cfg.Bytes()
	if err != nil {
		return err
	}
	h.Resources.Put(configres.NewMachineConfigWithID(cfg, configres.PersistentID))
	return host.WriteFile(storedPath(h), data)
}

// Stored returns the config on the STATE partition, or nil if there is none. As in Talos, a config read from there
// is not published as the persistent one.
func Stored(h *host.Host) (config.Provider, error) {
	data, err := os.ReadFile(storedPath(h))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	return Parse(h.Image, data)
}
