"""The features themselves: shape, first order, and the five texture matrices."""
