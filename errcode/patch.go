package errcode

// Failures of an XML Patch. Each is the error element of RFC 5261, section 5.1,
// that has the same name with hyphens.
const (
	// InvalidDiffFormat: the patch is ill-formed, or an operation lacks "sel".
	InvalidDiffFormat Code = "invalid_diff_format"
	// InvalidPatchDirective: an operation is not add, replace or remove, or cannot be carried out.
	InvalidPatchDirective Code = "invalid_patch_directive"
	// InvalidAttributeValue: "sel", "pos", "type" or "ws" is not valid, or the value for an attribute is not text.
	InvalidAttributeValue Code = "invalid_attribute_value"
	// InvalidEntityDeclaration: the patch uses an entity that it does not declare.
	InvalidEntityDeclaration Code = "invalid_entity_declaration"
	// InvalidNamespacePrefix: a prefix is undeclared, already declared, or still in use.
	InvalidNamespacePrefix Code = "invalid_namespace_prefix"
	// InvalidNamespaceURI: a prefix cannot be bound to the URI, or is not declared on the element.
	InvalidNamespaceURI Code = "invalid_namespace_uri"
	// InvalidNodeTypes: the content does not suit the selected node.
	InvalidNodeTypes Code = "invalid_node_types"
	// InvalidRootElementOperation: the root element would be removed, or get a sibling.
	InvalidRootElementOperation Code = "invalid_root_element_operation"
	// InvalidXMLPrologOperation: what is outside the root element would be ill-formed.
	InvalidXMLPrologOperation Code = "invalid_xml_prolog_operation"
	// InvalidWhitespaceDirective: "ws" names white space that is not there.
	InvalidWhitespaceDirective Code = "invalid_whitespace_directive"
	// UnlocatedNode: a selector finds no node, or more than one.
	UnlocatedNode Code = "unlocated_node"
)
