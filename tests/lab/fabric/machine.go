package fabric

import (
	"errors"
	"fmt"
	"log"
	"net/netip"
	"os"
	"path/filepath"
	"sync"
	"syscall"

	"github.com/hatalos/pulumi-hatalos/tests/lab/machine"
)

// MachineConfig describes a machine and its cabling.
type MachineConfig struct {
	Name   string
	System System
	// Spec is handed to the node, with PhysicalLinks and DHCPv6 taken from NICs.
	Spec machine.Spec
	NICs []NIC
	// Log is the file that receives the console.
	Log string
}

// Machine runs the node in namespaces of its own, which are made afresh at every power-on.
type Machine struct {
	fabric *Fabric

	mu     sync.Mutex
	config MachineConfig
	power  *power
}

// power is what exists only while a machine is on.
type power struct {
	ns      *Namespace
	cards   []*Port
	process *os.Process
	exited  chan struct{}
}

// NewMachine returns a machine that is powered off.
func (f *Fabric) NewMachine(config MachineConfig) *Machine {
	config.Spec.PhysicalLinks, config.Spec.DHCPv6 = nil, map[string][]netip.Addr{}
	for _, nic := range config.NICs {
		config.Spec.PhysicalLinks = append(config.Spec.PhysicalLinks, nic.Name)
		config.Spec.DHCPv6[nic.Name] = nic.DHCPv6
	}
	return &Machine{fabric: f, config: config}
}

// Name is the machine's name in the lab, which need not be its hostname.
func (m *Machine) Name() string { return m.config.Name }

// Start powers the machine on, if it is off. It does not wait for the boot.
func (m *Machine) Start() error {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.power != nil {
		return nil
	}
	return m.powerOn()
}

func (m *Machine) powerOn() error {
	on := &power{exited: make(chan struct{})}
	if err := m.boot(on); err != nil {
		return errors.Join(fmt.Errorf("starting %s: %w", m.config.Name, err), on.cut())
	}
	m.power = on
	return nil
}

func (m *Machine) boot(on *power) error {
	if err := m.writeSpec(); err != nil {
		return err
	}
	console, err := os.OpenFile(m.config.Log, os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
	if err != nil {
		return err
	}
	defer console.Close()
	hold, release, err := os.Pipe()
	if err != nil {
		return err
	}
	defer hold.Close()
	defer release.Close()
	if on.process, err = m.config.System.Load(Boot{Spec: m.config.Spec, SpecPath: m.specPath(), Hold: hold, Console: console}); err != nil {
		return err
	}
	go m.followExit(on)
	if on.ns, err = m.fabric.namespaceOf(m.config.Name, on.process.Pid); err != nil {
		return err
	}
	for _, nic := range m.config.NICs {
		if err := on.ns.Plug(nic); err != nil {
			return err
		}
		on.cards = append(on.cards, nic.Port)
	}
	return nil
}

// followExit powers the machine off when its first process ends, and on again if that asked for a reboot. A crash
// is on the console, and looks from outside as it would on real hardware.
func (m *Machine) followExit(on *power) {
	state, err := on.process.Wait()
	close(on.exited)
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.power != on {
		return
	}
	_ = m.powerOff() // The links go with the namespace in any case.
	// In a PID namespace, reboot(2) ends the first process as if by SIGHUP.
	if err == nil && state.Sys().(syscall.WaitStatus).Signal() == syscall.SIGHUP {
		if err := m.powerOn(); err != nil {
			log.Printf("lab: rebooting: %v", err)
		}
	}
}

// PowerOff cuts the power, if it is on. The machine falls silent: its peers see no FIN and no reset.
func (m *Machine) PowerOff() error {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.powerOff()
}

func (m *Machine) powerOff() error {
	on := m.power
	if on == nil {
		return nil
	}
	m.power = nil
	return on.cut()
}

func (p *power) cut() error {
	var err error
	for _, card := range p.cards {
		err = errors.Join(err, card.Unplug())
	}
	if p.process != nil {
		_ = p.process.Kill() // It may have exited by itself.
		<-p.exited
	}
	if p.ns != nil {
		err = errors.Join(err, p.ns.Close())
	}
	return err
}

// Restart cuts the power and restores it.
func (m *Machine) Restart() error {
	if err := m.PowerOff(); err != nil {
		return err
	}
	return m.Start()
}

// Wipe powers the machine off and erases its disk and its journal.
func (m *Machine) Wipe() error {
	m.mu.Lock()
	defer m.mu.Unlock()
	return errors.Join(m.powerOff(), os.RemoveAll(m.config.Spec.Dir))
}

// Running reports whether the power is on.
func (m *Machine) Running() bool { return m.Namespace() != nil }

// Namespace returns the machine's network until it next powers off, or nil if it is off.
func (m *Machine) Namespace() *Namespace {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.power == nil {
		return nil
	}
	return m.power.ns
}

// Update edits the spec. The node follows its faults at once, and the rest from its next boot.
func (m *Machine) Update(edit func(*machine.Spec)) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	edit(&m.config.Spec)
	return m.writeSpec()
}

// Journal returns what has happened to the machine, oldest first.
func (m *Machine) Journal() ([]machine.Event, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	return machine.ReadJournal(m.config.Spec.Dir)
}

func (m *Machine) specPath() string { return filepath.Clean(m.config.Spec.Dir) + ".json" }

func (m *Machine) writeSpec() error {
	if err := os.MkdirAll(m.config.Spec.Dir, 0o700); err != nil {
		return err
	}
	return m.config.Spec.Write(m.specPath())
}
