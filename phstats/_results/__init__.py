"""What a fit returns. These classes hand their work to the inference and plotting layers."""
