package binding

import (
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/require"

	"github.com/hatalos/pulumi-hatalos/internal/dev/official"
)

var bindings = []any{
	NewServerGroup, NewInstance, NewApplicationCredential, NewImage, NewLoadBalancer, NewListener, NewPool, NewMember, NewMonitor,
	NewNetwork, NewSubnet, NewRouter, NewRouterInterface, NewPort, NewSecGroup, NewSecGroupRule, NewFloatingIP, NewFloatingIPAssociate,
	LookupAuthScope, LookupNetwork, LookupSubnet, LookupSubnetIDs, LookupPortIDs, LookupPort, LookupFloatingIP, LookupRouter,
	LookupFlavor, LookupImage, LookupPortsNamed, NewVolume, NewVolumeAttach, LookupServerZones, LookupVolumeZones,
}

func TestTheBindingsFitTheOfficialSchemas(t *testing.T) {
	uses := append(fieldsOf("openstack:networking/getPortIds:getPortIds", "input", "", reflect.TypeFor[PortAddressQuery]()),
		fieldsOf("openstack:networking/getPort:getPort", "output", "", reflect.TypeFor[NamedPort]())...)
	var tokens []string
	for _, binding := range bindings {
		signature, token := reflect.TypeOf(binding), tokenOf(t, binding)
		tokens = append(tokens, token)
		uses = append(uses, fieldsOf(token, "input", "", signature.In(signature.NumIn()-2))...)
		uses = append(uses, fieldsOf(token, "output", "", signature.Out(0))...)
	}
	require.Subset(t, tokens, tokensInSource(t), "a binding is missing from this test's list")
	for _, version := range []string{"3.15.2", PluginVersion} {
		official.Check(t, "openstack-"+version, uses)
	}
}

func tokensInSource(t *testing.T) (tokens []string) {
	files, err := filepath.Glob("*.go")
	require.NoError(t, err)
	for _, file := range files {
		text, err := os.ReadFile(file)
		require.NoError(t, err)
		tokens = append(tokens, regexp.MustCompile(`openstack:\w+/\w+:\w+`).FindAllString(string(text), -1)...)
	}
	return tokens
}

// lastToken is a mock that remembers what was asked of it.
type lastToken struct{ token string }

func (l *lastToken) NewResource(args pulumi.MockResourceArgs) (string, resource.PropertyMap, error) {
	l.token = args.TypeToken
	return "id", nil, nil
}

func (l *lastToken) Call(args pulumi.MockCallArgs) (resource.PropertyMap, error) {
	l.token = args.Token
	return nil, nil
}

// tokenOf calls a binding with empty args.
func tokenOf(t *testing.T, binding any) string {
	var mock lastToken
	require.NoError(t, pulumi.RunErr(func(ctx *pulumi.Context) error {
		function := reflect.ValueOf(binding)
		args := []reflect.Value{reflect.ValueOf(ctx), reflect.ValueOf("name")}[:function.Type().NumIn()-2]
		err, _ := function.Call(append(args, reflect.Zero(function.Type().In(len(args)))))[1].Interface().(error)
		return err
	}, pulumi.WithMocks("project", "stack", &mock)))
	return mock.token
}

func fieldsOf(token, side, prefix string, block reflect.Type) (uses []official.Use) {
	for block.Kind() == reflect.Pointer || block.Kind() == reflect.Slice {
		block = block.Elem()
	}
	for field := range block.Fields() {
		if name := field.Tag.Get("pulumi"); name != "" {
			kind := kindOf(field.Type)
			uses = append(uses, official.Use{Token: token, Side: side, Path: prefix + name, Type: kind})
			if strings.HasSuffix(kind, "object") {
				uses = append(uses, fieldsOf(token, side, prefix+name+".", field.Type)...)
			}
		}
	}
	return uses
}

var kinds = map[string]string{
	"string": "string", "String": "string", "StringPtr": "string", "StringArray": "[]string", "StringMap": "any",
	"int": "integer", "Int": "integer", "bool": "boolean", "Bool": "boolean", "MapArray": "[]object", "": "any",
}

func kindOf(t reflect.Type) string {
	switch {
	case t.Kind() == reflect.Pointer:
		return kindOf(t.Elem())
	case t.Kind() == reflect.Slice:
		return "[]" + kindOf(t.Elem())
	case t.Kind() == reflect.Struct && !strings.HasSuffix(t.Name(), "Output"):
		return "object"
	default:
		return kinds[strings.TrimSuffix(strings.TrimSuffix(t.Name(), "Input"), "Output")]
	}
}
