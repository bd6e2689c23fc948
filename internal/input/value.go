// Package input holds a program's values after they have been awaited. Such a value may be secret, and in a preview unknown.
package input

import (
	"fmt"
	"slices"
)

// Value is an awaited input. Only a preview has unknown values; V is then the zero value.
type Value[T any] struct {
	V       T
	Unknown bool
	Secret  bool
}

// Of returns a known value that is not secret.
func Of[T any](v T) Value[T] { return Value[T]{V: v} }

// Derive returns v with the marks of the value it was made from.
func Derive[T, U any](from Value[T], v U) Value[U] {
	return Value[U]{V: v, Unknown: from.Unknown, Secret: from.Secret}
}

// String is the value as a message may show it.
func (v Value[T]) String() string {
	switch {
	case v.Unknown:
		return "[unknown]"
	case v.Secret:
		return "[secret]"
	default:
		return fmt.Sprint(v.V)
	}
}

// Given reports whether the user wrote the value, known yet or not.
func Given[T comparable](v Value[T]) bool {
	var zero T
	return v.Unknown || v.V != zero
}

// List is an awaited list. One that is unknown as a whole has a single unknown entry.
type List[T any] []Value[T]

// ListOf returns a list of known values that are not secret.
func ListOf[T any](values ...T) List[T] {
	list := make(List[T], len(values))
	for i, v := range values {
		list[i] = Of(v)
	}
	return list
}

// Known returns the entries that are known.
func (l List[T]) Known() []T {
	var known []T
	for _, entry := range l {
		if !entry.Unknown {
			known = append(known, entry.V)
		}
	}
	return known
}

// Unknown reports whether any entry is unknown.
func (l List[T]) Unknown() bool {
	return slices.ContainsFunc(l, func(entry Value[T]) bool { return entry.Unknown })
}

// Secret reports whether any entry is secret.
func (l List[T]) Secret() bool {
	return slices.ContainsFunc(l, func(entry Value[T]) bool { return entry.Secret })
}
