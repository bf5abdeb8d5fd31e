"""Python bundles: what their source means, found from its syntax tree alone. Nothing here runs or imports it."""
