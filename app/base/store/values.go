package store

import (
	"database/sql/driver"
	"encoding/json"
	"fmt"
	"time"
)

func bind(args []any) []any {
	for i, arg := range args {
		if moment, ok := arg.(time.Time); ok {
			args[i] = nil
			if !moment.IsZero() {
				args[i] = moment.UnixMilli()
			}
		}
	}
	return args
}

func targets(into []any) []any {
	for i, target := range into {
		if moment, ok := target.(*time.Time); ok {
			into[i] = (*millis)(moment)
		}
	}
	return into
}

type millis time.Time

func (m *millis) Scan(column any) error {
	switch value := column.(type) {
	case nil:
		*m = millis{}
	case int64:
		*m = millis(time.UnixMilli(value).UTC())
	default:
		return fmt.Errorf("a time column holds %T", column)
	}
	return nil
}

// JSON binds a value, or scans into a pointer, as JSON text.
func JSON(value any) JSONColumn { return JSONColumn{value} }

// JSONColumn is a value kept as JSON text.
type JSONColumn struct{ value any }

// Value implements driver.Valuer.
func (j JSONColumn) Value() (driver.Value, error) {
	text, err := json.Marshal(j.value)
	return string(text), err
}

// Scan implements sql.Scanner.
func (j JSONColumn) Scan(column any) error {
	text, ok := column.(string)
	if !ok {
		return fmt.Errorf("a JSON column holds %T", column)
	}
	return json.Unmarshal([]byte(text), j.value)
}
