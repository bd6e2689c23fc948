// Package kubernetes heads a stand-in for the provider's Go SDK. The provider imports that SDK, nearly half a million
// generated lines, only for its components ConfigFile, ConfigGroup and Chart. The lab does without those three.
package kubernetes

// UntypedArgs is an object as YAML decodes it.
type UntypedArgs map[string]any
