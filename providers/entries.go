package providers

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/hatalos/pulumi-hatalos/internal/input"
	"github.com/hatalos/pulumi-hatalos/internal/plugin"
	"github.com/hatalos/pulumi-hatalos/internal/steps"
)

// Entry names the child that stands for a list's entry, such as an allowed range.
type Entry struct {
	// Name is for [Scope.Child].
	Name    string
	Aliases pulumi.ResourceOption
}

// NameEntries names children after their entries' values and not their places, so that editing a list touches no other
// entry. There are few addresses to try, so the hash of a secret one is salted.
func NameEntries[T any](scope Scope, prefix string, list input.List[T]) ([]Entry, error) {
	var salt input.Value[string]
	if list.Secret() {
		var err error
		if salt, err = newSalt(scope, prefix); err != nil {
			return nil, err
		}
	}
	entries := make([]Entry, len(list))
	for i, entry := range list {
		hashed := func(salt string) string {
			sum := sha256.Sum256(fmt.Append([]byte(salt), entry.V))
			return prefix + "-" + hex.EncodeToString(sum[:5])
		}
		name, aliases := hashed(""), []pulumi.Alias(nil)
		if entry.Secret && !entry.Unknown {
			// It had the plain name before it was secret, and in 0.1.
			name, aliases = hashed(salt.V), []pulumi.Alias{{Name: pulumi.String(scope.Child(name))}}
		}
		if entry.Unknown || entry.Secret && salt.Unknown {
			name = fmt.Sprint(prefix, "-unknown", i)
		}
		entries[i] = Entry{Name: name, Aliases: pulumi.Aliases(aliases)}
	}
	return entries, nil
}

func newSalt(scope Scope, prefix string) (input.Value[string], error) {
	salt, err := steps.NewSalt(scope.Ctx, scope.Child(prefix, "salt"), scope.Options()...)
	if err != nil {
		return input.Value[string]{}, err
	}
	value, _, err := plugin.Await[string](scope.Ctx.Context(), salt)
	return value, err
}
