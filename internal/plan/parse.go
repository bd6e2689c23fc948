package plan

import (
	"errors"
	"fmt"
	"net/netip"
	"regexp"
	"slices"
	"strings"

	"github.com/hatalos/pulumi-hatalos/internal/input"
	"github.com/hatalos/pulumi-hatalos/internal/problem"
)

const (
	maxLabelLength = 63
	maxNameLength  = 253
	// LabelRule says what [IsDNSLabel] takes.
	LabelRule = "use lower-case letters, digits and hyphens, with no hyphen at either end"
)

var (
	dnsLabel    = regexp.MustCompile(`^[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?$`)
	notDNSLabel = regexp.MustCompile(`[^a-z0-9]+`)
)

// ClusterName returns the typed name, or else one made from the resource's name.
func ClusterName(problems *problem.List, typed, resourceName string) string {
	name := strings.ToLower(strings.TrimSpace(typed))
	if name != "" {
		if !IsDNSLabel(name) {
			problems.Addf("clusterName", "%q cannot start a host name; %s, %d at most", typed, LabelRule, maxLabelLength)
			return "cluster"
		}
		return name
	}
	name = AsDNSLabel(resourceName)
	if name = strings.Trim(name[:min(len(name), maxLabelLength)], "-"); name == "" {
		problems.Addf("clusterName", "no host name can be made from the resource's name %q; set clusterName", resourceName)
		return "cluster"
	}
	return name
}

// ParseValue parses a value if it is known, and reports a failure without showing a secret.
func ParseValue[T any](problems *problem.List, path string, typed input.Value[string], parse func(string) (T, error)) (input.Value[T], bool) {
	var parsed T
	if typed.Unknown {
		return input.Derive(typed, parsed), true
	}
	parsed, err := parse(strings.TrimSpace(typed.V))
	if err != nil {
		problems.Addf(path, "%q %v", typed.String(), err)
		return input.Value[T]{}, false
	}
	return input.Derive(typed, parsed), true
}

// parseList parses each entry, and drops blank and repeated ones.
func parseList[T comparable](problems *problem.List, path string, typed input.List[string], parse func(string) (T, error)) input.List[T] {
	var list input.List[T]
	for i, entry := range typed {
		if !entry.Unknown && strings.TrimSpace(entry.V) == "" {
			continue
		}
		value, ok := ParseValue(problems, problem.Index(path, i), entry, parse)
		if ok && (value.Unknown || !slices.Contains(list.Known(), value.V)) {
			list = append(list, value)
		}
	}
	return list
}

// ParseAddress reads one host's address. A prefix length after it, as `ip addr` prints, is ignored.
func ParseAddress(text string) (netip.Addr, error) {
	addr, err := netip.ParseAddr(strings.Trim(text, "[]"))
	if prefix, prefixErr := netip.ParsePrefix(text); prefixErr == nil {
		addr, err = prefix.Addr(), nil
	}
	if err != nil || addr.Zone() != "" {
		return netip.Addr{}, errors.New("is not an IP address; write one like 10.5.0.11")
	}
	if addr = addr.Unmap(); !addr.IsGlobalUnicast() {
		return netip.Addr{}, errors.New("is not an address that other machines can reach; use one on the node network")
	}
	return addr, nil
}

// parseRange reads a CIDR, or a bare address as a range of one.
func parseRange(text string) (netip.Prefix, error) {
	if addr, err := netip.ParseAddr(text); err == nil && addr.Zone() == "" {
		return netip.PrefixFrom(addr.Unmap(), addr.Unmap().BitLen()), nil
	}
	prefix, err := netip.ParsePrefix(text)
	if err != nil || prefix.Addr().Is4In6() {
		return netip.Prefix{}, errors.New("is not a CIDR or an address; write one like 198.51.100.0/24, one to an entry")
	}
	return prefix.Masked(), nil
}

func parseDNSName(text string) (string, error) {
	name := strings.TrimSuffix(strings.ToLower(text), ".")
	if _, err := netip.ParseAddr(name); err == nil {
		return "", errors.New("is an address, not a name; write a name like api.example.com")
	}
	// No name ends in a number, so that is an address with a typing error.
	valid := len(name) <= maxNameLength && strings.Trim(name[strings.LastIndexByte(name, '.')+1:], "0123456789") != ""
	for label := range strings.SplitSeq(name, ".") {
		valid = valid && IsDNSLabel(label)
	}
	if !valid {
		return "", errors.New("is not a DNS name; write one like api.example.com, with no scheme, port or path")
	}
	return name, nil
}

func parseSAN(text string) (string, error) {
	if addr, err := netip.ParseAddr(text); err == nil && addr.Zone() == "" {
		return addr.Unmap().String(), nil
	}
	rest, wildcard := strings.CutPrefix(text, "*.")
	name, err := parseDNSName(rest)
	if err != nil {
		return "", errors.New("is not an address or a DNS name; write one like api.example.com, with no scheme, port or path")
	}
	if wildcard {
		name = "*." + name
	}
	return name, nil
}

// parseChoice matches a word in any case. A blank or wrong one gives the fallback.
func parseChoice[T any](problems *problem.List, path, typed, where string, choices []T, fallback T) T {
	word := strings.TrimSpace(typed)
	if word == "" {
		return fallback
	}
	names := make([]string, len(choices))
	for i, choice := range choices {
		if names[i] = fmt.Sprint(choice); strings.EqualFold(word, names[i]) {
			return choice
		}
	}
	problems.Addf(path, "%q is not offered%s; use %s", typed, where, strings.Join(names, " or "))
	return fallback
}

func plural(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// IsDNSLabel reports whether a name can be one part of a host name.
func IsDNSLabel(name string) bool { return dnsLabel.MatchString(name) }

// AsDNSLabel returns a name in lower case, with hyphens for all that a DNS label cannot hold.
func AsDNSLabel(name string) string { return notDNSLabel.ReplaceAllString(strings.ToLower(name), "-") }
