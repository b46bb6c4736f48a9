// Package id makes identifiers. They are unique but not secret.
package id

import (
	"encoding/base32"

	"github.com/google/uuid"
)

var sortable = base32.NewEncoding("0123456789abcdefghjkmnpqrstvwxyz").WithPadding(base32.NoPadding)

// New returns an identifier such as "op_06h2…". Identifiers sort by creation,
// so inserts land at the end of an index and an identifier can be a cursor.
func New(prefix string) string {
	value := uuid.Must(uuid.NewV7())
	return prefix + "_" + sortable.EncodeToString(value[:])
}
