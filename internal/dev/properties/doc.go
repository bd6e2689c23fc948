// Package properties tests what must hold for any program: it generates programs for every platform, and runs them
// through the plugin's decoding and the components against mock clouds. It holds only tests.
package properties
