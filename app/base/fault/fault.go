// Package fault is the one error type that is safe to show. Any other error is
// internal: the edges log it and say only that something went wrong.
package fault

import (
	"errors"
	"fmt"
	"runtime/debug"
)

// Code names a kind of refusal. Packages declare the codes that they raise.
type Code string

// Codes that every layer raises.
const (
	Invalid  Code = "invalid_argument"
	NotFound Code = "not_found"
	Conflict Code = "conflict"
	Internal Code = "internal_error"
)

// Error is a refusal. Its message names the cause and says what to do next.
type Error struct {
	Code    Code
	Message string
	// Link is the path of the owner page that lifts the refusal, if one does.
	Link string
}

// New returns a refusal with a formatted message.
func New(code Code, format string, args ...any) *Error {
	return &Error{Code: code, Message: fmt.Sprintf(format, args...)}
}

// WithLink returns a copy of e that points to an owner page.
func (e *Error) WithLink(path string) *Error {
	return &Error{Code: e.Code, Message: e.Message, Link: path}
}

func (e *Error) Error() string { return e.Message }

// From returns the refusal inside err, if there is one.
func From(err error) (*Error, bool) { return errors.AsType[*Error](err) }

// Is reports whether err is a refusal with the given code.
func Is(err error, code Code) bool {
	refusal, ok := From(err)
	return ok && refusal.Code == code
}

// Or returns err, or else refusal as an error, or else nil.
func Or(err error, refusal *Error) error {
	if err != nil || refusal == nil {
		return err
	}
	return refusal
}

// Recovered turns a panic in fn into an internal error, for a goroutine that no HTTP server guards.
func Recovered(fn func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
		}
	}()
	return fn()
}
