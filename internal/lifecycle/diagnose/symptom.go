package diagnose

import (
	"context"
	"errors"
	"io"
	"net"
	"strings"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
)

// Symptom is the way in which a connection failed. Its text completes a sentence about an address.
type Symptom string

// The symptoms. An error that is none of these has the empty symptom.
const (
	Unresolved Symptom = "does not resolve"
	Silent     Symptom = "does not answer"
	NoRoute    Symptom = "has no route to it"
	Refused    Symptom = "refuses connections: nothing listens there"
	Closed     Symptom = "accepts a connection and closes it (EOF)"
)

// SymptomOf classifies a failed connection. It also reads the text, which is all that is left of an
// error that a control plane met while proxying.
func SymptomOf(err error) Symptom {
	if err == nil {
		return ""
	}
	says := func(phrases ...string) bool { return containsAny(err.Error(), phrases...) }
	_, lookup := errors.AsType[*net.DNSError](err)
	network, isNetwork := errors.AsType[net.Error](err)
	switch {
	case lookup, says("no such host"):
		return Unresolved
	case says("connection refused", "actively refused"):
		return Refused
	case says("no route to host", "network is unreachable", "host is down"):
		return NoRoute
	case errors.Is(err, io.EOF), says("EOF", "connection reset", "broken pipe", "forcibly closed"):
		return Closed
	case errors.Is(err, context.DeadlineExceeded), isNetwork && network.Timeout(),
		status.Code(err) == codes.DeadlineExceeded, says("i/o timeout", "timed out", "deadline exceeded"):
		return Silent
	}
	return ""
}

// AllowListHint is the fix for an operator whom the allow-list in the named input may be shutting out.
func AllowListHint(input string) string {
	return "suspect the allow-list: check that " + input + " holds the address from which this machine's traffic " +
		"reaches the cluster (a VPN, NAT or CI runner may have changed it). Edit it and run `pulumi up`; " +
		"the allow-list changes before any node is called."
}

func containsAny(text string, phrases ...string) bool {
	for _, phrase := range phrases {
		if strings.Contains(text, phrase) {
			return true
		}
	}
	return false
}

// oneLine gives an error's text without gRPC's wrapping and without line breaks.
func oneLine(err error) string {
	text := err.Error()
	if s, ok := status.FromError(err); ok {
		text = strings.Replace(text, "rpc error: code = "+s.Code().String()+" desc = ", "", 1)
	}
	return strings.ReplaceAll(strings.TrimSpace(text), "\n", "; ")
}
