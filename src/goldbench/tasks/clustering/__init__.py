"""Clustering judged against gold classes. The clusters' names mean nothing."""
