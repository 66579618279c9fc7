package main

import (
	"errors"
	"fmt"
	"os"
	"time"

	"go.etcd.io/bbolt"
	bolterrors "go.etcd.io/bbolt/errors"

	"github.com/xtxp/xtxp/errcode"
)

// takeLock holds a file until the result is closed, or names the rival that holds it.
// bbolt's lock works on every system, and ends with its process.
func takeLock(file, rival string) (*bbolt.DB, error) {
	lock, err := bbolt.Open(file, 0o600, &bbolt.Options{Timeout: time.Second})
	if errors.Is(err, bolterrors.ErrTimeout) {
		return nil, errcode.StoreFailed.Errorf("%s is running", rival)
	} else if err != nil { // a full disk may have cut the file, and the next run makes it anew
		return nil, errors.Join(fmt.Errorf("%s: %w", file, err), os.Truncate(file, 0))
	}
	return lock, nil
}
