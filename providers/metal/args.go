// Package metal is the platform of machines that exist already, and wait in maintenance mode.
// It creates nothing: Bootstrap and Rollout hand the machines their configs.
package metal

// Args are the settings for machines that wait in Talos's maintenance mode at known addresses.
type Args struct {
	// ResetOnRemoval wipes a machine's data too once it is removed from its pool.
	// Without it the machine loses only its config, and keeps its data. Destroying the stack never wipes one.
	ResetOnRemoval bool `pulumi:"resetOnRemoval"`
	// DiscardSecretsOnDestroy lets a destroy delete the generated secrets while machines still run with them.
	DiscardSecretsOnDestroy bool `pulumi:"discardSecretsOnDestroy"`
}
