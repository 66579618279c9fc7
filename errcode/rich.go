package errcode

// Failures of typed values and relative positions.
const (
	// InvalidValue: the value cannot be stored as an attribute, a mark or an embed.
	InvalidValue Code = "invalid_value"
	// MalformedPosition: the bytes or the JSON are not a relative position.
	MalformedPosition Code = "malformed_position"
)
