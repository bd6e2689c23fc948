package input

// The limits of any input. A component refuses what is past them before it reads anything.
const (
	// MaxEntries is for a list or a mapping of values.
	MaxEntries = 200
	// MaxRecords is for a list of things that have settings of their own, such as machines.
	MaxRecords = 2000
	// MaxPlainBytes is for a plain string. One that may come from another resource may hold a whole document.
	MaxPlainBytes = 64 << 10
)
