// Package providers is the seam between the components and the platforms.
//
// A backend reserves addresses, boots machines and builds the endpoint. It never renders Talos config
// and never talks to a node. The components call it in this order:
//
//	Backend.Inspect, Backend.CheckCluster, Backend.NewSite
//	Site.NewEndpoint, Site.Reserve, Site.Boot (each node)
//	Endpoint.Serve, [Bootstrap], Endpoint.Publish, [Rollout]
//
// An ApiEndpointPair on its own calls Inspect, CheckEndpoint, ExistingNetwork, NewEndpoint, Serve and Publish.
//
// Programs use the packages below this one only through the aliases in package components.
package providers
