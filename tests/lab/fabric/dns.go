package fabric

import (
	"net"
	"net/netip"
	"slices"
	"strings"
	"sync"

	"golang.org/x/net/dns/dnsmessage"
)

// ResolverAddress is where [DNS] listens, on the loopback link of every namespace, so that it needs no route.
// Talos has a resolver of its own at 127.0.0.53.
const ResolverAddress = "127.0.0.54"

// DNS holds the only names that resolve in the lab. Changes take effect at once.
type DNS struct {
	mu      sync.Mutex
	records map[string][]netip.Addr
}

// Set replaces a name's addresses. With none, the name does not exist.
func (d *DNS) Set(name string, addresses ...netip.Addr) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.records == nil {
		d.records = map[string][]netip.Addr{}
	}
	d.records[canonical(name)] = slices.Clone(addresses)
}

func (d *DNS) lookup(name string) []netip.Addr {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.records[canonical(name)]
}

func canonical(name string) string { return strings.ToLower(strings.TrimSuffix(name, ".")) }

func (d *DNS) serve(conn net.PacketConn) {
	packet := make([]byte, 1500)
	for {
		size, client, err := conn.ReadFrom(packet)
		if err != nil {
			return
		}
		var query dnsmessage.Message
		if query.Unpack(packet[:size]) != nil || len(query.Questions) != 1 {
			continue
		}
		if reply, err := d.answer(query).Pack(); err == nil {
			_, _ = conn.WriteTo(reply, client) // The client asks again.
		}
	}
}

func (d *DNS) answer(query dnsmessage.Message) *dnsmessage.Message {
	question := query.Questions[0]
	reply := &dnsmessage.Message{
		Header:    dnsmessage.Header{ID: query.ID, Response: true, Authoritative: true, RecursionAvailable: true},
		Questions: query.Questions,
	}
	addresses := d.lookup(question.Name.String())
	if len(addresses) == 0 {
		reply.RCode = dnsmessage.RCodeNameError
	}
	header := dnsmessage.ResourceHeader{Name: question.Name, Class: dnsmessage.ClassINET}
	for _, address := range addresses {
		record := dnsmessage.Resource{Header: header}
		switch {
		case question.Type == dnsmessage.TypeA && address.Is4():
			record.Body = &dnsmessage.AResource{A: address.As4()}
		case question.Type == dnsmessage.TypeAAAA && address.Is6():
			record.Body = &dnsmessage.AAAAResource{AAAA: address.As16()}
		default:
			continue
		}
		reply.Answers = append(reply.Answers, record)
	}
	return reply
}
