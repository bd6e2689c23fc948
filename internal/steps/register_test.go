package steps

import (
	"reflect"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/hatalos/pulumi-hatalos/internal/plugin"
)

// keysOf returns the paths of a type's properties. It goes below one only as far as both types spell it out.
func keysOf(t, other reflect.Type, path string) (keys []string) {
	inner := func(t reflect.Type) reflect.Type {
		for t.Kind() == reflect.Pointer || t.Kind() == reflect.Slice || t.Kind() == reflect.Map {
			t = t.Elem()
		}
		return t
	}
	if t, other = inner(t), inner(other); t.Kind() != reflect.Struct || other.Kind() != reflect.Struct {
		return nil
	}
	for _, field := range plugin.Fields(t) {
		keys = append(keys, path+field.Property)
		for _, mirror := range plugin.Fields(other) {
			if mirror.Property == field.Property {
				keys = append(keys, keysOf(field.Type, mirror.Type, path+field.Property+".")...)
			}
		}
	}
	return keys
}

func TestArgsHaveTheKeysThatTheStepsRead(t *testing.T) {
	for _, pair := range [][2]any{
		{GuardArgs{}, GuardInputs{}}, {BootstrapArgs{}, BootstrapInputs{}}, {RolloutArgs{}, RolloutInputs{}},
		{EndpointCheckArgs{}, EndpointCheckInputs{}}, {CredentialsArgs{}, CredentialsInputs{}}, {ReadinessArgs{}, ReadinessInputs{}},
		{LeftoverCheckArgs{}, LeftoverCheckInputs{}}, {ServerCertificateArgs{}, ServerCertificateInputs{}}, {KeyCheckArgs{}, KeyCheckInputs{}},
		{RebuildArgs{}, RebuildInputs{}}, {RecordArgs{}, Record{}},
	} {
		args, inputs := reflect.TypeOf(pair[0]), reflect.TypeOf(pair[1])
		read := slices.DeleteFunc(keysOf(inputs, args, ""), func(key string) bool { return key == "memory" })
		assert.ElementsMatch(t, read, keysOf(args, inputs, ""), args.Name())
	}
}

func TestStatesNameOnlyOutputsThatTheStepsGive(t *testing.T) {
	for state, outputs := range map[reflect.Type]reflect.Type{
		reflect.TypeFor[GuardState]():       reflect.TypeFor[GuardOutputs](),
		reflect.TypeFor[RebuildState]():     reflect.TypeFor[RebuildOutputs](),
		reflect.TypeFor[CredentialsState](): reflect.TypeFor[CredentialsOutputs](),
		reflect.TypeFor[IssuedPairState]():  reflect.TypeFor[IssuedPair](),
	} {
		assert.Subset(t, keysOf(outputs, state, ""), keysOf(state, outputs, ""), state.Name())
	}
}
