// What of a document may reach the screen. Everything else stays in the
// document, unseen. The frame's sandbox and its content security policy each
// stand behind this list.

export const SVG = "http://www.w3.org/2000/svg";
const XLINK = "http://www.w3.org/1999/xlink";
const XML = "http://www.w3.org/XML/1998/namespace";

/** @param {string} text */
const words = (text) => new Set(text.trim().split(/\s+/));

const elements = words(`
  svg g a switch defs symbol use image style
  rect circle ellipse line polyline polygon path text tspan textPath
  linearGradient radialGradient stop pattern clipPath mask marker filter
  feBlend feColorMatrix feComponentTransfer feComposite feConvolveMatrix feDiffuseLighting feDisplacementMap
  feDistantLight feDropShadow feFlood feFuncA feFuncB feFuncG feFuncR feGaussianBlur feImage feMerge feMergeNode
  feMorphology feOffset fePointLight feSpecularLighting feSpotLight feTile feTurbulence`);

const attributes = words(`
  id class style transform transform-origin viewBox preserveAspectRatio systemLanguage requiredExtensions lang
  x y z width height rx ry cx cy r x1 y1 x2 y2 dx dy d points pathLength rotate
  fill fill-opacity fill-rule stroke stroke-width stroke-opacity stroke-linecap stroke-linejoin stroke-miterlimit
  stroke-dasharray stroke-dashoffset opacity color display visibility overflow paint-order vector-effect
  clip clip-path clip-rule mask mask-type filter marker-start marker-mid marker-end
  color-interpolation color-interpolation-filters shape-rendering text-rendering image-rendering
  font-family font-size font-size-adjust font-stretch font-style font-variant font-weight letter-spacing word-spacing
  text-anchor text-decoration dominant-baseline alignment-baseline baseline-shift direction unicode-bidi writing-mode
  textLength lengthAdjust startOffset method spacing side
  offset stop-color stop-opacity gradientUnits gradientTransform spreadMethod fx fy fr
  patternUnits patternContentUnits patternTransform clipPathUnits maskUnits maskContentUnits
  markerUnits markerWidth markerHeight refX refY orient filterUnits primitiveUnits
  in in2 result mode type values operator k1 k2 k3 k4 stdDeviation edgeMode flood-color flood-opacity lighting-color
  tableValues slope intercept amplitude exponent order kernelMatrix kernelUnitLength divisor bias targetX targetY
  preserveAlpha surfaceScale diffuseConstant specularConstant specularExponent scale xChannelSelector yChannelSelector
  azimuth elevation pointsAtX pointsAtY pointsAtZ limitingConeAngle radius baseFrequency numOctaves seed stitchTiles media`);

/**
 * @param {string} space
 * @param {string} name
 */
export function allowElement(space, name) {
  return space === SVG && elements.has(name);
}

/**
 * Shows an attribute on an element, if it may be shown.
 * @param {Element} element
 * @param {string} space
 * @param {string} name
 * @param {string | undefined} value undefined removes it
 */
export function showAttribute(element, space, name, value) {
  if (name === "href" && (space === "" || space === XLINK)) {
    if (value !== undefined && !allowReference(element.localName, value)) value = undefined;
  } else if (space === "" ? attributes.has(name) : space === XML && (name === "space" || name === "lang")) {
    value &&= withoutLoads(value);
  } else {
    return;
  }
  if (value === undefined) element.removeAttributeNS(space, name);
  else element.setAttributeNS(space, space === XML ? `xml:${name}` : name, value);
}

/**
 * An image may be embedded, a link leads nowhere, and any other reference
 * stays inside the document.
 * @param {string} element
 * @param {string} value
 */
function allowReference(element, value) {
  if (element === "image" || element === "feImage") return /^\s*data:image\//i.test(value);
  return element !== "a" && value.startsWith("#");
}

/**
 * Spoils whatever in CSS names another file. Backslashes go first, because an
 * escape can spell any of these words.
 * @param {string} css
 */
export function withoutLoads(css) {
  return css.replaceAll("\\", "").replace(/url\((?!\s*["']?(?:#|data:))|(?:image-set|image|src)\(/gi, "blocked(").replace(/@import/gi, "@blocked");
}
