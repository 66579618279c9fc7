package scenario

import (
	"encoding/json"
	"errors"
	"reflect"
)

var (
	errRepeated = errors.New("an earlier step has stated this already, and would be dropped")
	errZero     = errors.New("a vector cannot hold 0 here: it would mean that nothing is stated")
)

// set fills a field of the vector that one step alone may fill, and whose zero value states nothing.
func set[T any](field *T, value T) error {
	switch {
	case !reflect.ValueOf(field).Elem().IsZero():
		return errRepeated
	case reflect.ValueOf(value).IsZero():
		return errZero
	}
	*field = value
	return nil
}

// setFrom is [set] for a value that must first be decoded.
func setFrom[T, S any](field *T, decode func(S) (T, error), source S) error {
	value, err := decode(source)
	if err != nil {
		return err
	}
	return set(field, value)
}

func fromJSON[T any](text string) (value T, err error) {
	err = json.Unmarshal([]byte(text), &value)
	return value, err
}
