package browserpay

import (
	"context"
	"fmt"
	"regexp"
	"strings"

	"golang.org/x/text/language"
	"golang.org/x/text/width"

	"purser/app/base/answer"
	"purser/app/base/fault"
	"purser/app/base/secret"
	"purser/app/core/owner"
)

var (
	// A number is often written with a 0 in brackets, which is dialled only from inside the country.
	phoneSpacing       = regexp.MustCompile(`\(0\)|[\s\p{Pd}()./]`)
	internationalPhone = regexp.MustCompile(`^(?:\+|00)([1-9]\d{6,14})$`)
	europeanUnion      = language.MustParseRegion("EU")
)

// addHolder registers the owner's cardholder with a real issuer, and returns its id.
func (f *Flow) addHolder(ctx context.Context, actor owner.Actor, holder Holder) (string, error) {
	if err := holder.normalize(); err != nil {
		return "", err
	}
	// The key is the details themselves, so that sending the form again makes no second cardholder.
	key := fmt.Sprintf("%s-%.12x", actor.ID, secret.Hash(fmt.Sprintf("%q %q %q", holder.Name, holder.Address, holder.Phone)))
	holderID, err := f.Issuer.AddHolder(ctx, key, holder)
	if no, refused := answer.Refused(err); refused {
		return "", fault.New(fault.Invalid, "The issuer did not accept the cardholder. %s", no.Detail)
	}
	if err != nil {
		return "", fault.New(Unavailable, "The issuer did not answer, so no card was added. Try again.")
	}
	return holderID, nil
}

// normalize puts typed details into the form that issuers take, or says what is wrong with them.
func (h *Holder) normalize() error {
	a := &h.Address
	for _, required := range [][2]string{{"Name", h.Name}, {"Street address", a.Line1}, {"City", a.City}, {"Postal code", a.PostalCode}} {
		if required[1] == "" {
			return fault.New(fault.Invalid, "%s: this is needed for the card.", required[0])
		}
	}
	region, err := language.ParseRegion(width.Fold.String(a.Country))
	if region = region.Canonicalize(); err != nil || !region.IsCountry() {
		return fault.New(fault.Invalid, "Country: enter its two-letter code, such as US or DE.")
	}
	if a.Country = region.String(); a.Country == "US" && a.State == "" {
		return fault.New(fault.Invalid, "State: an address in the US needs one.")
	}
	h.Name = strings.ReplaceAll(h.Name, "’", "'")
	switch {
	case h.Phone == "" && europeanUnion.Contains(region):
		return fault.New(fault.Invalid, "Phone: this is needed for a card in Europe.")
	case h.Phone == "":
		return nil
	}
	number := internationalPhone.FindStringSubmatch(phoneSpacing.ReplaceAllString(width.Fold.String(h.Phone), ""))
	if number == nil {
		return fault.New(fault.Invalid, "Phone: enter it with its country code, such as +44 20 7946 0000.")
	}
	h.Phone = "+" + number[1]
	return nil
}
