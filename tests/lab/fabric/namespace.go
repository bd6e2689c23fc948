package fabric

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"

	"golang.org/x/sys/unix"
)

const threadNamespace = "/proc/thread-self/ns/net"

// Namespace is one host's network stack: a router, a balancer, a stranger on the internet or a machine.
type Namespace struct {
	fabric   *Fabric
	name     string
	handle   *os.File
	resolver net.PacketConn
}

// NewNamespace makes a host that has only its loopback link. The name appears in errors.
func (f *Fabric) NewNamespace(name string) (*Namespace, error) {
	n := &Namespace{fabric: f, name: name}
	err := f.onThread(func() (err error) {
		if err := unix.Unshare(unix.CLONE_NEWNET); err != nil {
			return err
		}
		n.handle, err = os.Open(threadNamespace)
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("namespace %s: %w", name, err)
	}
	return n, n.start()
}

// namespaceOf takes charge of the new network namespace that a process was started in.
func (f *Fabric) namespaceOf(name string, pid int) (*Namespace, error) {
	handle, err := os.Open(fmt.Sprintf("/proc/%d/ns/net", pid))
	if err != nil {
		return nil, fmt.Errorf("namespace %s: %w", name, err)
	}
	n := &Namespace{fabric: f, name: name, handle: handle}
	if err := n.start(); err != nil {
		return nil, errors.Join(err, handle.Close())
	}
	return n, nil
}

// NewRouter makes a host that forwards packets between its links.
func (f *Fabric) NewRouter(name string) (*Namespace, error) {
	n, err := f.NewNamespace(name)
	if err != nil {
		return nil, err
	}
	return n, errors.Join(n.Sysctl("net/ipv4/ip_forward", "1"), n.optionalSysctl("net/ipv6/conf/all/forwarding", "1"))
}

func (n *Namespace) start() error {
	// A new namespace inherits the host's IPv4 settings, which differ between distributions.
	err := errors.Join(
		n.Sysctl("net/ipv4/ip_forward", "0"),
		n.Sysctl("net/ipv4/conf/all/rp_filter", "0"),
		n.Sysctl("net/ipv4/conf/default/rp_filter", "0"),
		n.optionalSysctl("net/ipv6/conf/default/accept_dad", "0"),
		n.IP("link", "set", "lo", "up"),
	)
	if err != nil {
		return err
	}
	return n.Do(func() (err error) {
		if n.resolver, err = net.ListenPacket("udp", net.JoinHostPort(ResolverAddress, "53")); err == nil {
			go n.fabric.DNS.serve(n.resolver)
		}
		return err
	})
}

// Close lets go of the namespace. It and its links vanish once no process or socket is left in it.
func (n *Namespace) Close() error {
	return errors.Join(n.resolver.Close(), n.handle.Close())
}

// onThread runs work on a thread of its own, which work may move to another namespace.
func (f *Fabric) onThread(work func() error) error {
	done := make(chan error)
	go func() {
		runtime.LockOSThread()
		err := work()
		// A thread that cannot return stays locked, so that the runtime discards it.
		if f.Operator.enter() == nil {
			runtime.UnlockOSThread()
		}
		done <- err
	}()
	return <-done
}

func (n *Namespace) enter() error {
	return unix.Setns(int(n.handle.Fd()), unix.CLONE_NEWNET)
}

// Do runs work inside the namespace. Sockets that it opens stay there; goroutines that it starts do not.
func (n *Namespace) Do(work func() error) error {
	return n.fabric.onThread(func() error {
		if err := n.enter(); err != nil {
			return fmt.Errorf("entering %s: %w", n.name, err)
		}
		return work()
	})
}

// Path names the namespace to programs such as ip and nsenter.
func (n *Namespace) Path() string {
	return fmt.Sprintf("/proc/%d/fd/%d", os.Getpid(), n.handle.Fd())
}

// Command is [exec.CommandContext] inside the namespace.
func (n *Namespace) Command(ctx context.Context, name string, args ...string) *exec.Cmd {
	return exec.CommandContext(ctx, "nsenter", append([]string{"--net=" + n.Path(), name}, args...)...)
}

// IP runs the ip command, such as IP("route", "add", "default", "via", "10.0.0.1").
func (n *Namespace) IP(args ...string) error {
	return n.run("", "ip", args...)
}

// Nft applies an nftables script, all or nothing.
func (n *Namespace) Nft(script string) error {
	return n.run(script, "nft", "-f", "-")
}

// SetTable replaces the body of one nftables table, such as "ip nat", in one step.
func (n *Namespace) SetTable(table, body string) error {
	return n.Nft(fmt.Sprintf("table %[1]s\ndelete table %[1]s\ntable %[1]s {\n%s\n}\n", table, body))
}

func (n *Namespace) run(input, name string, args ...string) error {
	return n.Do(func() error {
		cmd := exec.Command(name, args...)
		cmd.Stdin = strings.NewReader(input)
		if out, err := cmd.CombinedOutput(); err != nil {
			return fmt.Errorf("in %s: %s: %w: %s%s", n.name, cmd, err, out, input)
		}
		return nil
	})
}

// Sysctl sets a kernel parameter, named by its path below /proc/sys.
func (n *Namespace) Sysctl(path, value string) error {
	return n.Do(func() error { return os.WriteFile(filepath.Join("/proc/sys", path), []byte(value), 0o600) })
}

// optionalSysctl sets a parameter of a feature that the kernel may lack.
func (n *Namespace) optionalSysctl(path, value string) error {
	if err := n.Sysctl(path, value); !errors.Is(err, os.ErrNotExist) {
		return err
	}
	return nil
}

// Listen opens a TCP listener inside the namespace.
func (n *Namespace) Listen(address netip.AddrPort) (listener net.Listener, err error) {
	err = n.Do(func() error {
		listener, err = net.Listen("tcp", address.String())
		return err
	})
	return listener, err
}

// DialContext connects from inside the namespace. It suits [net/http.Transport].
func (n *Namespace) DialContext(ctx context.Context, network, address string) (conn net.Conn, err error) {
	// Racing IPv4 against IPv6 would dial from another goroutine, outside the namespace.
	dialer := net.Dialer{FallbackDelay: -1}
	err = n.Do(func() error {
		conn, err = dialer.DialContext(ctx, network, address)
		return err
	})
	return conn, err
}
