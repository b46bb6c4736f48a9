package shop

import (
	"net/http"
	"strconv"

	"purser/app/base/answer"
	"purser/app/base/money"
)

func (v *visit) showOrder() error { return v.showOrderWith(http.StatusOK, "") }

func (v *visit) showOrderWith(status int, alert string) error {
	o, err := v.shop.readOrder(v.Context(), v.PathValue("id"))
	if err != nil {
		return err
	}
	return v.show(status, "order", view{Title: "Order confirmed", Order: o, Cart: o.Cart, Alert: alert})
}

func (v *visit) refundOrder() error {
	o, err := v.shop.readOrder(v.Context(), v.PathValue("id"))
	if err != nil {
		return err
	}
	seen, err := strconv.Atoi(v.PostFormValue("seen"))
	if err != nil || seen < 0 || seen > len(o.Refunds) {
		return invalid("Open the order's page again, and ask for the refund there.")
	}
	amount, err := money.Parse(tidy(v.PostFormValue("amount")), o.Paid.Currency)
	if err != nil {
		return v.showOrderWith(http.StatusUnprocessableEntity, err.Error())
	}
	err = v.shop.volunteerRefund(v.Context(), o.ID, seen, amount)
	if no, refused := answer.Refused(err); refused {
		return v.showOrderWith(http.StatusUnprocessableEntity, no.Detail)
	}
	if err != nil {
		return err
	}
	return v.redirect(orderPath(o.ID))
}
