package talos

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
)

const (
	libraries = "usr/lib/x86_64-linux-gnu"
	loader    = "/lib64/ld-linux-x86-64.so.2"
)

// tree lays out a file system in a folder. It gathers its errors, so that a layout reads as a list.
type tree struct {
	dir   string
	parts parts
	err   error
}

// newTree starts one with Talos's merged /usr.
func (p parts) newTree(dir string) *tree {
	t := &tree{dir: dir, parts: p}
	t.folders("usr/bin", "usr/lib", "etc", "tmp", "run", "var")
	t.note(os.Chmod(t.path("tmp"), 0o777|os.ModeSticky))
	for name, target := range map[string]string{"bin": "usr/bin", "sbin": "usr/bin", "usr/sbin": "bin", "lib": "usr/lib", "lib64": "usr/lib"} {
		t.link(name, target)
	}
	// ldd calls Kubernetes's programs static, and yet they ask for the loader.
	t.copy(loader, "usr/lib/"+filepath.Base(loader))
	return t
}

func (t *tree) note(err error)          { t.err = errors.Join(t.err, err) }
func (t *tree) path(name string) string { return filepath.Join(t.dir, name) }
func (t *tree) link(name, target string) {
	t.note(os.Symlink(target, t.path(name)))
}

func (t *tree) folders(names ...string) {
	for _, name := range names {
		t.note(os.MkdirAll(t.path(name), 0o755))
	}
}

func (t *tree) write(name string, content []byte, mode os.FileMode) {
	t.folders(filepath.Dir(name))
	t.note(os.WriteFile(t.path(name), content, mode))
}

func (t *tree) text(name, content string) { t.write(name, []byte(content), 0o644) }

func (t *tree) copy(source, name string) {
	content, err := os.ReadFile(source)
	t.note(err)
	t.write(name, content, 0o755)
}

var libraryPath = regexp.MustCompile(`=> (/\S+)`)

// program copies one with the libraries that it needs.
func (t *tree) program(source, name string) {
	t.copy(source, name)
	ldd := exec.Command("ldd", source)
	ldd.Env = append(os.Environ(), "LD_LIBRARY_PATH="+t.parts.of(debian, libraries))
	listing, _ := ldd.Output() // It fails for a static program.
	for _, match := range libraryPath.FindAllStringSubmatch(string(listing), -1) {
		t.copy(match[1], "usr/lib/"+filepath.Base(match[1]))
	}
}

// shell adds busybox under each of its names that is still free.
func (t *tree) shell() {
	busybox := t.parts.of(debian, "bin/busybox")
	t.program(busybox, "usr/bin/busybox")
	applets, err := exec.Command(busybox, "--list").Output()
	t.note(err)
	for applet := range strings.FieldsSeq(string(applets)) {
		if _, err := os.Lstat(t.path("usr/bin/" + applet)); err != nil {
			t.link("usr/bin/"+applet, "busybox")
		}
	}
}

// netfilter adds nft, and iptables on top of it.
func (t *tree) netfilter() {
	t.program(t.parts.of(debian, "usr/sbin/nft"), "usr/bin/nft")
	// Without these names nft lists protocols by number, and a kube-proxy that restarts deletes every Service's rule as stale.
	t.text("etc/protocols", "icmp 1 ICMP\ntcp 6 TCP\nudp 17 UDP\nipv6-icmp 58 IPv6-ICMP\nsctp 132 SCTP\n")
	t.program(t.parts.of(debian, "usr/sbin/xtables-nft-multi"), "usr/bin/xtables-nft-multi")
	t.note(os.CopyFS(t.path(libraries+"/xtables"), os.DirFS(t.parts.of(debian, libraries, "xtables"))))
	t.copy("/"+libraries+"/libm.so.6", "usr/lib/libm.so.6") // For the extensions, which ldd does not see.
	for _, name := range []string{"iptables", "ip6tables"} {
		for _, suffix := range []string{"", "-save", "-restore"} {
			t.link("usr/bin/"+name+suffix, "xtables-nft-multi")
		}
	}
}
