package main

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"time"

	"github.com/xtxp/xtxp/store"
	"github.com/xtxp/xtxp/store/bolt"
)

// replace puts log in the place of present, once a copy of that is durable.
func (r *restoration) replace(ctx context.Context, present storedDocument, log store.Batch) (err error) {
	first := r.kept == ""
	if isServer(r.to) {
		err = r.keepDocument(ctx, present)
	} else if first {
		err = r.keepFile()
	}
	if err != nil {
		return err
	}
	err = r.dst.Replace(ctx, present.Name, log)
	if first && errors.Is(err, store.ErrInUse) { // nothing is replaced, so nobody would be told of the copy
		err = errors.Join(err, os.RemoveAll(r.kept))
		r.kept = ""
	}
	return err
}

func (r *restoration) makeKept(parent string) error {
	r.kept = filepath.Join(parent, "replaced-"+time.Now().UTC().Format("20060102T150405.000"))
	if err := os.Mkdir(r.kept, 0o700); err != nil {
		return err
	}
	return syncFolder(r.kept)
}

func (r *restoration) keepDocument(ctx context.Context, d storedDocument) error {
	if r.kept == "" {
		if err := r.makeKept("."); err != nil {
			return err
		}
	}
	kept, err := bolt.Open(r.kept)
	if err != nil {
		return err
	}
	err = kept.Create(ctx, d.Name, d.Log)
	return errors.Join(err, kept.Close())
}

// keepFile copies a folder's file byte for byte, so that salvage can still mend what is
// damaged in it. Only this process has the store open, and it is not writing.
func (r *restoration) keepFile() error {
	src, err := os.Open(filepath.Join(r.to, bolt.FileName))
	if err != nil {
		return err
	}
	defer src.Close()
	if err := r.makeKept(r.to); err != nil {
		return err
	}
	dst, err := os.OpenFile(filepath.Join(r.kept, bolt.FileName), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err == nil {
		_, err = io.Copy(dst, src)
		err = errors.Join(err, dst.Sync(), dst.Close())
	}
	if err == nil {
		err = copyKey(filepath.Join(r.kept, ownerKeyFile), filepath.Join(r.to, ownerKeyFile))
	}
	if err != nil {
		return errors.Join(err, os.RemoveAll(r.kept))
	}
	return syncFolder(r.kept)
}
