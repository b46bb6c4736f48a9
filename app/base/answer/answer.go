// Package answer tells an outside party's definite no from silence. A call to
// a provider ends in one of three ways: nil is yes, a *No is no, and any other
// error means that nobody knows whether it took effect.
package answer

import "errors"

// No is a provider's word that it did not, and will not, do what was asked.
type No struct {
	// Code is the provider's own.
	Code string
	// Detail is the provider's own text. It is untrusted.
	Detail string
}

func (n *No) Error() string { return "the provider said no: " + n.Code }

// Refused returns the definite no inside err, if there is one.
func Refused(err error) (*No, bool) { return errors.AsType[*No](err) }
