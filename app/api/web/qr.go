package web

import (
	"fmt"
	"strings"

	"github.com/yeqown/go-qrcode/v2"
)

// qrCode is a QR code as an SVG path, one unit to a module.
type qrCode struct {
	Size int
	Path string
}

const quietZone = 4

// QR returns a code for this page, or nil if a phone could not reach it.
func (v *visit) QR() *qrCode {
	if v.server.Site.IsLoopback() {
		return nil
	}
	var drawn qrCode
	code, err := qrcode.NewWith(v.server.Site.URL(v.r.URL.EscapedPath()), qrcode.WithErrorCorrectionLevel(qrcode.ErrorCorrectionMedium))
	if err != nil || code.Save(&drawn) != nil {
		return nil
	}
	return &drawn
}

// Write implements qrcode.Writer.
func (q *qrCode) Write(matrix qrcode.Matrix) error {
	var path strings.Builder
	matrix.Iterate(qrcode.IterDirection_ROW, func(x, y int, module qrcode.QRValue) {
		if module.IsSet() {
			fmt.Fprintf(&path, "M%d %dh1v1h-1z", x+quietZone, y+quietZone)
		}
	})
	q.Size, q.Path = matrix.Width()+2*quietZone, path.String()
	return nil
}

// Close implements qrcode.Writer.
func (*qrCode) Close() error { return nil }
