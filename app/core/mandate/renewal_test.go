package mandate

import (
	"testing"
	"time"
)

func TestAShortMonthEndsOnItsLastDay(t *testing.T) {
	for _, c := range []struct {
		renewal    Renewal
		from       string
		periods    int
		wantEndsOn string
	}{
		{Monthly, "2030-01-31", 1, "2030-02-28"},
		{Monthly, "2030-01-31", 2, "2030-03-31"},
		{Monthly, "2031-12-31", 2, "2032-02-29"},
		{Yearly, "2032-02-29", 1, "2033-02-28"},
		{Yearly, "2032-02-29", 4, "2036-02-29"},
	} {
		from, err := time.Parse(time.DateOnly, c.from)
		if got := c.renewal.after(from, c.periods).Format(time.DateOnly); err != nil || got != c.wantEndsOn {
			t.Errorf("%+v: got %s, %v", c, got, err)
		}
	}
}
