package web

import (
	"time"

	"purser/app/core/ledger"
)

const (
	chartDays   = 30
	chartHeight = 100
	barPitch    = 20
)

// chart is spending by day, as SVG bars.
type chart struct {
	Bars                  []bar
	Total, Returned, Peak int64
	From                  time.Time
}

type bar struct {
	ledger.Day
	X, Y, Height int
}

func chartOf(days []ledger.Day) chart {
	c := chart{From: days[0].Date}
	for _, day := range days {
		c.Total, c.Returned, c.Peak = c.Total+day.Paid, c.Returned+day.Returned, max(c.Peak, day.Paid)
	}
	for i, day := range days {
		height := 2
		if day.Paid > 0 {
			height = max(4, int(float64(day.Paid)/float64(c.Peak)*chartHeight))
		}
		c.Bars = append(c.Bars, bar{Day: day, X: i*barPitch + 3, Y: chartHeight - height, Height: height})
	}
	return c
}
