package fabric

import (
	"context"
	"fmt"
	"net/netip"
	"slices"
	"strings"
)

// Peers returns the addresses on whose port the host has a TCP connection, or has closed one in the last minute or
// so. A call that got no answer does not count.
func (n *Namespace) Peers(ctx context.Context, port uint16) ([]netip.Addr, error) {
	out, err := n.Command(ctx, "ss", "--tcp", "--numeric", "--no-header", "state", "synchronized", fmt.Sprint("dport = :", port)).Output()
	if err != nil {
		return nil, fmt.Errorf("listing the connections of %s: %w", n.name, err)
	}
	var peers []netip.Addr
	for line := range strings.Lines(string(out)) {
		columns := strings.Fields(line)
		peer, err := netip.ParseAddrPort(columns[len(columns)-1])
		if err != nil {
			return nil, fmt.Errorf("listing the connections of %s: %w", n.name, err)
		}
		peers = append(peers, peer.Addr().Unmap())
	}
	slices.SortFunc(peers, netip.Addr.Compare)
	return slices.Compact(peers), nil
}
