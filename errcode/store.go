package errcode

// Codes of the stores.
const (
	// DocumentExists means that a store already has a document of that name.
	DocumentExists Code = "document_exists"
	// NoDocument means that a store has no document of that name.
	NoDocument Code = "no_document"
	// DocumentDeleted means that the document was deleted. Its name cannot be used again.
	DocumentDeleted Code = "document_deleted"
	// InvalidDocumentName means that a name is empty, too long or not UTF-8.
	InvalidDocumentName Code = "invalid_document_name"
	// StoreFormat means that a store, or the document that the message names, is
	// damaged or in an unknown format. Trying again does not help.
	StoreFormat Code = "store_format"
	// StoreClosed means that a store or a log was used after it was closed.
	StoreClosed Code = "store_closed"
	// StoreFailed means that the disk or the cluster did not do what was asked.
	StoreFailed Code = "store_failed"
)
