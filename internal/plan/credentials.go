package plan

import (
	"errors"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/siderolabs/talos/pkg/machinery/role"

	"github.com/hatalos/pulumi-hatalos/internal/input"
	"github.com/hatalos/pulumi-hatalos/internal/pki"
	"github.com/hatalos/pulumi-hatalos/internal/problem"
)

// maxCredentials is far more than a team that still does without single sign-on.
const maxCredentials = 100

// CredentialRequest is an entry of credentials as the user typed it.
type CredentialRequest struct {
	Name      string
	Groups    []string
	TalosRole string
	Validity  string
}

// Credential is a further kubeconfig, a talosconfig, or both.
type Credential struct {
	pki.Holder
	// Key names its resource.
	Key      string
	Validity time.Duration
}

var (
	// A certificate's common name and each of its groups hold 64 characters.
	holderName = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9@._+-]{0,63}$`)
	groupName  = regexp.MustCompile(`^[^\pC,]{1,64}$`)
	talosRoles = []role.Role{role.Admin, role.Operator, role.Reader, role.EtcdBackup}
)

func buildCredentials(problems *problem.List, requests []CredentialRequest, validity time.Duration) (all []Credential) {
	if len(requests) > maxCredentials {
		problems.Addf("credentials", "it has %d entries and the limit is %d; sign people in with OIDC", len(requests), maxCredentials)
		return nil
	}
	for i, req := range requests {
		path, name := problem.Index("credentials", i), strings.TrimSpace(req.Name)
		talosRole := strings.TrimSpace(req.TalosRole)
		if talosRole != "" && !strings.HasPrefix(strings.ToLower(talosRole), role.Prefix) {
			talosRole = role.Prefix + talosRole
		}
		c := Credential{
			Holder: pki.Holder{
				Name:      name,
				Groups:    parseList(problems, path+".groups", input.ListOf(req.Groups...), parseGroup).Known(),
				TalosRole: parseChoice(problems, path+".talosRole", talosRole, "", talosRoles, ""),
			},
			Key:      AsDNSLabel(name),
			Validity: parseValidity(problems, path+".validity", req.Validity, validity),
		}
		if !holderName.MatchString(name) {
			problems.Addf(path+".name", "%q is not a user's name; use up to 64 letters, digits and the signs @ . _ + -", req.Name)
		} else if other := slices.IndexFunc(all, func(other Credential) bool { return other.Key == c.Key }); other >= 0 {
			problems.Addf(path+".name", "%q is too like the name of credentials[%d]; give each its own", name, other)
		}
		all = append(all, c)
	}
	return all
}

func parseGroup(text string) (string, error) {
	if !groupName.MatchString(text) {
		return "", errors.New("is not a group; write one of up to 64 characters to an entry")
	}
	return text, nil
}
