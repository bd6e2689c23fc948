// Package providers is the seam between the components and the platforms.
//
// A backend reserves addresses, boots machines and builds the endpoint. It never renders a config, never calls a node
// and never writes into the plan. Each call returns what the next is made on:
//
//	Backend.CheckCluster gives a Blueprint, and Blueprint.NewSite a Site.
//	Site.NewEndpoint gives an Endpoint. Site.Reserve and Site.Boot follow for each node.
//	Endpoint.Serve comes before the bootstrap, and Endpoint.Publish after it.
//	Site.NewAddons follows the rollout.
//
// An ApiEndpointPair on its own calls Backend.CheckEndpoint, Network.NewEndpoint, Serve and Publish.
//
// Of this package and those below it, programs use only the platforms' args and their constants.
package providers
