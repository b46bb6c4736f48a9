package shop

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"

	"purser/app/base/answer"
	"purser/app/base/money"
	"purser/app/base/store"
)

var (
	errNoPage    = &answer.No{Code: "not_found", Detail: "The shop has no such page."}
	errNoProduct = &answer.No{Code: "not_found", Detail: "The shop has no such product."}
)

func (s *Shop) registerPages(mux *http.ServeMux) {
	mux.HandleFunc("GET /shop/static/{file}", serveStatic)
	for pattern, serve := range map[string]func(*visit) error{
		"GET /shop":                       (*visit).showCatalog,
		"GET /shop/{$}":                   (*visit).showCatalog,
		"GET /shop/":                      func(*visit) error { return errNoPage },
		"GET /shop/products/{id}":         (*visit).showProduct,
		"POST /shop/products/{id}":        (*visit).addToCart,
		"GET /shop/cart":                  (*visit).showCart,
		"POST /shop/cart":                 (*visit).updateCart,
		"GET /shop/checkout/{id}":         (*visit).showCheckout,
		"POST /shop/checkout/{id}":        (*visit).placeOrder,
		"POST /shop/checkout/{id}/review": (*visit).confirmReview,
		"GET /shop/orders/{id}":           (*visit).showOrder,
		"POST /shop/orders/{id}":          (*visit).refundOrder,
	} {
		mux.Handle(pattern, s.page(serve))
	}
}

func (v *visit) showCatalog() error {
	return v.show(http.StatusOK, "catalog", view{Title: "All goods", Products: catalog, Currencies: money.Currencies()})
}

func (v *visit) showProduct() error {
	p, ok := findProduct(v.PathValue("id"))
	if !ok {
		return errNoProduct
	}
	return v.show(http.StatusOK, "product", view{Title: p.Title, Product: p})
}

// ownCart is the visitor's open cart, or a new one that is not yet stored.
func (v *visit) ownCart(tx *store.Tx) (cart, error) {
	c, err := loadCart(tx, v.cookie(cartCookie))
	if errors.Is(err, errNoCart) || err == nil && (c.OverUCP || !c.isOpen()) {
		return newCart(v.currency), nil
	}
	c.Currency = v.currency
	return c, err
}

func (v *visit) changeCart(change func(*cart) error) (cart, error) {
	var c cart
	err := v.shop.World.Write(v.Context(), func(tx *store.Tx) (err error) {
		if c, err = v.ownCart(tx); err != nil {
			return err
		}
		if err := change(&c); err != nil {
			return err
		}
		return c.save(tx)
	})
	if err == nil {
		v.setCookie(cartCookie, c.ID)
	}
	return c, err
}

func (v *visit) quantity(name string, least, otherwise int) (int, error) {
	quantity, err := strconv.Atoi(cmp.Or(strings.TrimSpace(v.PostFormValue(name)), strconv.Itoa(otherwise)))
	if err != nil || quantity < least || quantity > maxQuantity {
		return 0, invalid(fmt.Sprintf("A quantity is a whole number from %d to %d.", least, maxQuantity))
	}
	return quantity, nil
}

func (v *visit) addToCart() error {
	p, ok := findProduct(v.PathValue("id"))
	if !ok {
		return errNoProduct
	}
	_, err := v.changeCart(func(c *cart) error {
		quantity, err := v.quantity("quantity", 1, 1)
		c.add(p.ID, quantity)
		return err
	})
	if err != nil {
		return err
	}
	return v.redirect("/shop/cart")
}

func (v *visit) showCart() error {
	c, err := store.Get(v.Context(), v.shop.World.DB, v.ownCart)
	if err != nil {
		return err
	}
	return v.show(http.StatusOK, "cart", view{Title: "Your cart", Cart: c, Deliveries: deliveries})
}

func (v *visit) updateCart() error {
	c, err := v.changeCart(func(c *cart) error {
		c.Delivery = cmp.Or(v.PostFormValue("shipping"), c.Delivery)
		if _, ok := findDelivery(c.Delivery); !ok {
			return invalid("Choose one of the ways to ship that the cart offers.")
		}
		before := c.Items
		c.Items = nil
		for _, item := range before {
			quantity, err := v.quantity("quantity_"+item.ID, 0, item.Quantity)
			if err != nil {
				return err
			}
			if quantity > 0 {
				c.add(item.ID, quantity)
			}
		}
		return nil
	})
	switch {
	case err != nil:
		return err
	case v.PostForm.Has("checkout") && len(c.Items) > 0:
		return v.redirect(c.Path())
	}
	return v.redirect("/shop/cart")
}
